//! Programs whose job is to run another one.

use super::Command;

/// A wrapper's name, its options that take a value, and how many operands precede the program.
const WRAPPERS: &[(&str, &[&str], usize)] = &[
    ("builtin", &[], 0),
    ("caffeinate", &["-t", "-w"], 0),
    ("command", &[], 0),
    ("doas", &["-u", "-C"], 0),
    ("env", &["-u", "--unset", "-C", "--chdir"], 0),
    ("exec", &["-a"], 0),
    ("flock", &["-w", "--timeout", "-E"], 1),
    ("ionice", &["-c", "-n"], 0),
    ("nice", &["-n", "--adjustment"], 0),
    ("nohup", &[], 0),
    ("setsid", &[], 0),
    ("stdbuf", &["-i", "-o", "-e"], 0),
    ("sudo", &["-u", "--user", "-g", "--group", "-h", "-p", "-C", "-D", "-T"], 0),
    ("time", &["-f", "--format", "-o", "--output"], 0),
    ("timeout", &["-k", "--kill-after", "-s", "--signal"], 1),
    ("xargs", &["-a", "-d", "-E", "-I", "-L", "-n", "-P", "-s"], 0),
    ("xvfb-run", &["-n", "-s", "-f", "-e"], 0),
];

pub(super) enum Inner {
    Program,
    /// Text that a shell runs, and that shell's options.
    Script {
        text: String,
        options: Vec<String>,
    },
}

/// Strips assignments and wrappers from the front of the command.
pub(super) fn unwrap(command: &mut Command) -> Inner {
    let mut words = command.words.as_slice();
    while let Some((first, arguments)) = words.split_first() {
        let name = program_name(first);
        let only_looks_up =
            name == "command" && arguments.first().is_some_and(|a| a.eq_ignore_ascii_case("-v"));
        words = match WRAPPERS.iter().find(|wrapper| wrapper.0 == name) {
            _ if is_assignment(first) => arguments,
            Some(&(_, with_value, skipped)) if !only_looks_up => {
                let Some(inner @ [_, ..]) = operands(arguments, with_value).get(skipped..) else {
                    break;
                };
                inner
            }
            _ => break,
        };
    }
    command.words.drain(..command.words.len() - words.len());
    script(command).unwrap_or(Inner::Program)
}

fn script(command: &Command) -> Option<Inner> {
    let arguments = command.arguments();
    match command.program() {
        "eval" => Some(Inner::Script { text: arguments.join(" "), options: Vec::new() }),
        "sh" | "bash" | "dash" | "zsh" | "ksh" => {
            let is_group = |word: &String| word.starts_with(['-', '+']) && !word.starts_with("--");
            let mut count = 0;
            while let Some(option) = arguments.get(count).filter(|a| a.starts_with(['-', '+'])) {
                count += if is_group(option) && option.contains('o') { 2 } else { 1 };
            }
            let (options, operands) = arguments.split_at_checked(count)?;
            let is_given = options.iter().any(|option| is_group(option) && option.contains('c'));
            let text = match operands.first() {
                Some(text) => is_given.then_some(text),
                None => command.input.as_ref(),
            };
            Some(Inner::Script { text: text?.clone(), options: options.to_vec() })
        }
        _ => None,
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        let name = name.strip_suffix('+').unwrap_or(name);
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

/// A program's name without its folder or Windows's extension.
pub fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    [".exe", ".cmd", ".bat"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// The arguments from the first one that is neither an option nor an option's value.
pub fn operands<'a>(mut arguments: &'a [String], with_value: &[&str]) -> &'a [String] {
    while let Some((first, rest)) = arguments.split_first() {
        arguments = match first.as_str() {
            "--" => return rest,
            option if with_value.contains(&option) => rest.get(1..).unwrap_or_default(),
            option if option.len() > 1 && option.starts_with('-') => rest,
            _ => break,
        };
    }
    arguments
}

/// The value of `--name VALUE` or `--name=VALUE`.
pub fn option_value<'a>(arguments: &'a [String], name: &str) -> Option<&'a str> {
    arguments.iter().enumerate().find_map(|(position, argument)| {
        match argument.strip_prefix(name)? {
            "" => arguments.get(position + 1).map(String::as_str),
            joined => joined.strip_prefix('='),
        }
    })
}
