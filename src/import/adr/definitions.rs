//! Finds the one file that defines a name which an ADR quotes.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use miette::Result;
use regex::bytes::Regex;

use super::mentions::file_name;
use crate::git::Repo;
use crate::model::Oid;

const SOURCE_EXTENSIONS: [&str; 32] = [
    "c", "cc", "cpp", "cs", "cjs", "clj", "dart", "ex", "go", "groovy", "h", "hpp", "java", "js",
    "jsx", "kt", "lua", "mjs", "php", "proto", "py", "rb", "rs", "scala", "sh", "sql", "svelte",
    "swift", "ts", "tsx", "vue", "zig",
];

/// A line that declares a type, a function or a top-level constant, in most languages.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mx-u) ^
        (?: [\ \t]* (?: (?: pub(?:\([a-z]+\))? | public | private | protected | internal | export | default
                          | abstract | final | static | sealed | open | data | case | partial | async
                          | unsafe | readonly ) \ +)*
            (?: class | interface | trait | struct | enum | record | object | protocol | module
              | defmodule | message | service | type | def | fn | fun | function
              | func (?: \ \([^)\n]*\) )? )
          | (?: pub\ | export\ )? (?: const | static ) )
        \ + (?: \w+ (?: :: | \. ) )* (\w+)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// For each name, the files that define it or are called so.
#[derive(Default)]
pub struct Definitions(HashMap<String, Vec<String>>);

impl Definitions {
    /// Looks for the quoted names in a tree. Tests and other projects' code define nothing here.
    pub fn find<'a>(repo: &Repo, tree: Oid, quoted: impl Iterator<Item = &'a str>) -> Result<Self> {
        let wanted: HashSet<&str> =
            quoted.flat_map(|name| identifiers(name).chain([name])).collect();
        let mut files_of = HashMap::<_, Vec<_>>::default();
        if wanted.is_empty() {
            return Ok(Self(files_of));
        }
        let mut sources = repo.objects().files(tree)?;
        sources.retain(|(path, _)| is_source(path) && !is_test_or_foreign(path));
        let defined = repo.in_parallel(&sources, |repo, (path, blob)| {
            // A partial clone is not made to fetch every file for this.
            let text = repo.objects().local_text(*blob)?.unwrap_or_default();
            let declared = DEFINITION.captures_iter(&text).filter_map(|found| found.get(1));
            let declared = declared.filter_map(|name| str::from_utf8(name.as_bytes()).ok());
            let names = declared.chain([file_name(path)]).filter(|name| wanted.contains(name));
            Ok(names.map(str::to_owned).collect::<HashSet<_>>())
        })?;
        for ((path, _), names) in sources.iter().zip(defined) {
            for name in names {
                files_of.entry(name).or_default().push(path.clone());
            }
        }
        Ok(Self(files_of))
    }

    /// The file that a quoted name means, if it can mean only one.
    pub fn file_of(&self, quoted: &str) -> Option<&str> {
        if is_source(quoted) {
            return self.only_file(quoted);
        }
        // In `Till.open` the type tells more than the method, which may be inherited or anyone's.
        let is_type = |name: &&str| name.starts_with(char::is_uppercase);
        let name = identifiers(quoted).find(is_type).or(identifiers(quoted).last())?;
        let file = self.only_file(name)?;
        let stem = file_name(file).split('.').next().unwrap_or_default();
        // One plain word, such as `Error` or `run`, is as likely a library's.
        let is_compound = name.trim_matches('_').contains('_')
            || name.chars().skip(1).any(char::is_uppercase) && name.contains(char::is_lowercase);
        (is_compound || is_type(&name) && stem.eq_ignore_ascii_case(name)).then_some(file)
    }

    fn only_file(&self, name: &str) -> Option<&str> {
        match self.0.get(name)?.as_slice() {
            [file] => Some(file),
            _ => None,
        }
    }
}

fn identifiers(quoted: &str) -> impl Iterator<Item = &str> {
    quoted.split(['.', ':', '#']).filter(|name| !name.is_empty())
}

fn is_source(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| SOURCE_EXTENSIONS.contains(&extension))
}

pub fn is_test_or_foreign(path: &str) -> bool {
    const FOLDERS: [&str; 11] = [
        "vendor",
        "node_modules",
        "third_party",
        "dist",
        "test",
        "tests",
        "__tests__",
        "spec",
        "fixtures",
        "testdata",
        "examples",
    ];
    let name = file_name(path);
    path.split('/').any(|folder| FOLDERS.contains(&folder))
        || ["_test.", ".test.", ".spec."].iter().any(|mark| name.contains(mark))
}
