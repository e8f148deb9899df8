//! What a file is for, judged by its path in the repository.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Source,
    /// Test code, or data under a test folder.
    Test,
    /// Changing it cannot break a test.
    Docs,
    /// What tools leave behind, in a project that does not ignore it.
    Litter,
    /// Lists dependencies.
    Manifest,
    /// Not the project's own running code: data, lock files, vendored code, samples in the docs.
    Data,
    /// Configuration and scripts: tests may depend on it, but it needs none of its own.
    Other,
}

impl Class {
    /// Whether nothing in such a file carries out a choice of design.
    pub fn is_inert(self) -> bool {
        matches!(self, Self::Docs | Self::Litter | Self::Data)
    }
}

#[rustfmt::skip]
const CODE: &[&str] = &[
    "c", "cc", "cjs", "clj", "cpp", "cs", "cts", "dart", "ex", "exs", "fs", "go", "groovy", "java",
    "js", "jsx", "kt", "mjs", "mts", "php", "py", "rb", "rs", "scala", "svelte", "swift", "ts",
    "tsx", "vb", "vue",
];
const PROSE: &[&str] =
    &["md", "markdown", "mdx", "rst", "adoc", "argdown", "txt", "org", "tex", "1"];
const DATA: &[&str] =
    &["po", "csv", "tsv", "svg", "lock", "sum", "snap", "jsonl", "map", "patch", "diff"];
const DATA_FOLDERS: &[&str] = &["docs", "doc", "vendor", "third_party"];
#[rustfmt::skip]
const MANIFESTS: &[&str] = &[
    "package.json", "cargo.toml", "go.mod", "gemfile", "pyproject.toml", "pipfile", "setup.py",
    "pom.xml", "build.gradle", "build.gradle.kts", "composer.json", "pubspec.yaml", "mix.exs",
    "package.swift", "podfile", "cmakelists.txt", "deno.json", "libs.versions.toml",
];
#[rustfmt::skip]
const DOCS_NAMES: &[&str] = &[
    "readme", "license", "licence", "copying", "notice", "authors", "changelog", "codeowners",
    "changes", "news", ".gitignore", ".mailmap",
];
const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "__tests__",
    "spec",
    "e2e",
    "testdata",
    "__mocks__",
    "androidtest",
    "fixtures",
];
#[rustfmt::skip]
const LITTER_FOLDERS: &[&str] = &[
    "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".venv", "node_modules",
    ".nyc_output", ".gradle", "htmlcov",
];
const LITTER_ENDINGS: &[&str] = &[".pyc", ".log", ".swp", "~", ".ds_store", ".coverage"];
/// Code that is not written test first.
#[rustfmt::skip]
const AUXILIARY_FOLDERS: &[&str] = &[
    "examples", "benches", "benchmarks", "scripts", "migrations", "migrate", "generated", "dist",
];
const AUXILIARY_NAMES: &[&str] = &["build.rs", "noxfile.py", "manage.py", "settings.py"];

pub fn classify(path: &str) -> Class {
    let lower = path.to_ascii_lowercase();
    let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
    let under = |names: &[&str]| folders.split('/').any(|folder| names.contains(&folder));
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_code = CODE.contains(&extension);
    let builds =
        ["requirements", "constraints", "cmakelists"].iter().any(|word| lower.contains(word));
    let is_prose = PROSE.contains(&extension) && !(extension == "txt" && builds);
    let in_docs = in_docs_folder(path);

    if under(LITTER_FOLDERS) || LITTER_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
        Class::Litter
    } else if lower.starts_with("docs/snowball/") || (in_docs && !is_code) {
        Class::Docs
    } else if (is_code && tested_stem(path).is_some()) || name == "conftest.py" {
        Class::Test
    } else if under(TEST_FOLDERS) || folders.split('/').any(|folder| folder.ends_with(".tests")) {
        if extension == "md" { Class::Docs } else { Class::Test }
    } else if is_prose || DOCS_NAMES.contains(&name) {
        Class::Docs
    } else if under(DATA_FOLDERS)
        || DATA.contains(&extension)
        || name.contains("-lock.")
        || name.contains(".min.")
    {
        Class::Data
    } else if MANIFESTS.contains(&name) || (builds && extension == "txt") || extension == "csproj" {
        Class::Manifest
    } else if !is_code
        || under(AUXILIARY_FOLDERS)
        || AUXILIARY_NAMES.contains(&name)
        || [".config.", ".d.", ".pb.", ".stories.", "_pb2."].iter().any(|mark| name.contains(mark))
        || lower.split('/').any(|part| part.starts_with('.'))
    {
        Class::Other
    } else {
        Class::Source
    }
}

/// Whether a change to the file calls for a test run.
pub fn needs_testing(path: &str) -> bool {
    !matches!(classify(path), Class::Docs | Class::Litter)
}

/// Source or test code, as opposed to data.
pub fn is_code(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    CODE.contains(&extension) && matches!(classify(path), Class::Source | Class::Test)
}

pub fn in_docs_folder(path: &str) -> bool {
    let top = path.split_once('/').map_or("", |(top, _)| top);
    ["docs", "doc", ".snowball"].iter().any(|name| top.eq_ignore_ascii_case(name))
}

/// The file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path)
}

/// For a file that is named like a test, the stem of what it tests: `tax` for `test_tax.py`.
pub fn tested_stem(path: &str) -> Option<&str> {
    let (name, stem) = (path.rsplit('/').next()?, stem(path));
    if name.contains(".test.") || name.contains(".spec.") {
        return Some(stem);
    }
    let suffixes = ["_test", "_tests", "_spec", "Test", "Tests", "Spec"];
    let bare = matches!(stem, "test" | "tests").then_some("");
    bare.or_else(|| stem.strip_prefix("test_"))
        .or_else(|| suffixes.iter().find_map(|suffix| stem.strip_suffix(suffix)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_classified() {
        for (class, paths) in [
            (Class::Source, "src/tax.py a.rs app/Latest.java src/contest.go lib/spec.rb"),
            (Class::Test, "tests/a.rs a/b.test.tsx a_test.go src/a/tests.rs A.Tests/B.cs"),
            (Class::Test, "src/TaxTest.php test_a.py spec/a.rb tests/expected.txt conftest.py"),
            (Class::Docs, "README.MD LICENSE docs/a.png docs/snowball/decisions/a.jsonl a/b.txt"),
            (Class::Docs, "docs/spec/a.txt tests/README.md .snowball/adr.md"),
            (Class::Litter, "src/__pycache__/a.pyc test.log .DS_Store node_modules/a/b.js"),
            (Class::Manifest, "Cargo.toml requirements-dev.txt CMakeLists.txt setup.py"),
            (Class::Data, "Cargo.lock package-lock.json vendor/a/go.mod docs/conf.py a.min.js"),
            (Class::Other, ".github/a.js vite.config.ts build.rs scripts/a.py types.d.ts run.sh"),
        ] {
            paths.split(' ').for_each(|path| assert_eq!(classify(path), class, "{path}"));
        }
    }
}
