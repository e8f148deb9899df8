//! Holds the source to the layers that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

/// A module may import from its own row and from those below.
const LAYERS: [&[&str]; 8] = [
    &["cli", "mcp", "lsp", "harness"],
    &["method"],
    &["setup", "agent", "editing", "review", "sync", "materialize", "import"],
    &["attach", "recall", "history"],
    &["store"],
    &["git"],
    &["os"],
    &["model", "track", "check", "redact", "shell", "text", "argdown"],
];

/// Faults that are being mended.
const EXCEPTIONS: &[&str] = &[];

/// A module's place in the crate, such as `["agent", "capture"]`.
type ModulePath = Vec<String>;

/// Collects every path that a file names outside its tests, with groups in `use` spelled out.
#[derive(Default)]
struct NamedPaths(Vec<Vec<String>>);

impl NamedPaths {
    fn add_use(&mut self, mut path: Vec<String>, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(path, &step.tree);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|item| self.add_use(path.clone(), item));
            }
            syn::UseTree::Name(name) => path.push(name.ident.to_string()),
            syn::UseTree::Rename(name) => path.push(name.ident.to_string()),
            syn::UseTree::Glob(_) => {}
        }
        self.0.push(path);
    }
}

impl Visit<'_> for NamedPaths {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(Vec::new(), &item.tree);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(path.segments.iter().map(|step| step.ident.to_string()).collect());
        visit::visit_path(self, path);
    }
}

fn named_paths(source: &str) -> Vec<Vec<String>> {
    let mut paths = NamedPaths::default();
    paths.visit_file(&syn::parse_file(source).unwrap());
    paths.0
}

/// Where in the crate a path leads, if it starts with `crate` or `super`.
fn resolve(module: &ModulePath, path: &[String]) -> Option<ModulePath> {
    if path.first()? == "crate" {
        return Some(path[1..].to_vec());
    }
    let steps_up = path.iter().take_while(|step| *step == "super").count();
    (steps_up > 0).then(|| [&module[..module.len() - steps_up], &path[steps_up..]].concat())
}

fn layer(module: &str) -> usize {
    let found = LAYERS.iter().position(|row| row.contains(&module));
    found.unwrap_or_else(|| panic!("{module} is in no layer"))
}

fn faults(sources: &BTreeMap<ModulePath, String>) -> BTreeSet<String> {
    let mut faults = BTreeSet::new();
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (module, source) in sources {
        let name = module.join("::");
        if module[0] != "git" && source.contains("Command::new(\"git\")") {
            faults.insert(format!("{name} runs git"));
        }
        for path in named_paths(source) {
            if path[0] == "gix" && module[0] != "git" {
                faults.insert(format!("{name} names gix"));
            }
            if (path == ["println"] || path == ["eprintln"]) && layer(&module[0]) > 0 {
                faults.insert(format!("{name} prints"));
            }
            let Some(target) = resolve(module, &path) else { continue };
            if layer(&target[0]) < layer(&module[0]) {
                faults.insert(format!("{name} imports {}", target[0]));
            }
            // An import joins the two sibling modules at which the paths part.
            let shared = module.iter().zip(&target).take_while(|(a, b)| a == b).count();
            if shared < module.len()
                && shared < target.len()
                && sources.contains_key(&target[..=shared])
            {
                let from = module[..=shared].join("::");
                imports.entry(from).or_default().insert(target[..=shared].join("::"));
            }
        }
    }
    for start in imports.keys() {
        let mut reached = BTreeSet::new();
        let mut waiting = vec![start];
        while let Some(module) = waiting.pop() {
            waiting
                .extend(imports.get(module).into_iter().flatten().filter(|m| reached.insert(*m)));
        }
        if reached.contains(start) {
            faults.insert(format!("{start} is in a cycle"));
        }
    }
    faults
}

#[test]
fn imports_point_down_without_cycles_and_only_git_names_gix() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    for file in walkdir::WalkDir::new(&root).min_depth(2) {
        let file = file.unwrap().into_path();
        let relative = file.strip_prefix(&root).unwrap().to_str().unwrap();
        let Some(name) = relative.strip_suffix(".rs") else { continue };
        let module: ModulePath =
            name.trim_end_matches("/mod").split('/').map(String::from).collect();
        if !module.iter().any(|step| step == "tests" || step == "fuzz") {
            sources.insert(module, std::fs::read_to_string(&file).unwrap());
        }
    }
    let mut faults = faults(&sources);
    faults.retain(|fault| !EXCEPTIONS.contains(&fault.as_str()));
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_check_sees_grouped_imports_below_a_test_module_and_cycles() {
    let sources = [
        ("store", "#[cfg(test)] mod tests; use crate::{model, recall::Recall};"),
        ("store/a", "use super::{b, Store};"),
        ("store/b", "fn f() { super::a::g(); println!(); gix::open(); }"),
    ];
    let sources =
        sources.map(|(name, text)| (name.split('/').map(String::from).collect(), text.to_owned()));
    let expected = [
        "store imports recall",
        "store::a is in a cycle",
        "store::b is in a cycle",
        "store::b names gix",
        "store::b prints",
    ];
    assert_eq!(Vec::from_iter(faults(&sources.into())), expected);
}
