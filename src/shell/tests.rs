use std::path::Path;

use super::commands;

/// Each command's words, joined by `|`.
fn found(line: &str) -> Vec<String> {
    commands(line).iter().map(|command| command.words.join("|")).collect()
}

#[test]
fn commands_are_found_in_every_construct() {
    for (line, expected) in [
        ("a 1; b && c || d | e |& f & g\nh", "a|1 b c d e f g h"),
        ("(a; b) && { c; d; }", "a b c d"),
        ("if a; then b; elif c; then d; else e; fi; f", "a b c d e f"),
        ("for x in 1 $(a); do b; done; while c\ndo d\ndone", "a b c d"),
        ("for ((i=0; i<3; i++)); do a; done; ((i > 2)) && b", "a b"),
        ("case $x in y|z) a;; (*) b ;; esac; c", "a b c"),
        ("[[ -f x && $(a) < y ]] && b", "a b"),
        ("f() { a; }; function g { b; }; f", "a b f"),
        ("a $(b `c`) <(d)", "c b|`c` d a|$(b_`c`)|<(d)"),
        ("a $((1 + 2)) ${x:-y z}", "a|$((1_+_2))|${x:-y_z}"),
        ("a \\\n  b # c; d\r\ne#f\r\n", "a|b e#f"),
        ("x=(1 2) Y=3 a Z=4", "a|Z=4"),
        ("sudo -u me env -u A B=1 timeout -s 9 5 nice -n3 a -n", "a|-n"),
        ("bash -lc 'a && sh -c \"b c\"'; eval d e; bash f.sh", "a b|c d|e bash|f.sh"),
        ("command -v git; env; time ! a", "command|-v|git env a"),
        ("bash <<EOF\na\nEOF\nb", "a b"),
    ] {
        let found: Vec<_> = found(line).iter().map(|words| words.replace(' ', "_")).collect();
        assert_eq!(found.join(" "), expected, "{line}");
    }
}

#[test]
fn quoted_text_is_no_command() {
    assert_eq!(
        found("echo 'git commit; x' \"a && \\\"b\\\" \\n\" c\\ d '' $'e\\'\\n'"),
        ["echo|git commit; x|a && \"b\" \\n|c d||e'\n"]
    );
    assert_eq!(found("echo done fi }"), ["echo|done|fi|}"]);
}

#[test]
fn here_documents_are_input() {
    let line = "cat <<'A' >one && cat <<-B >>two\ngit push $(x)\nA\n\t\\$y $(date)\n\tB\nls";
    let all = commands(line);
    assert_eq!(found(line), ["cat", "date", "cat", "ls"]);
    assert_eq!(all[0].input.as_deref(), Some("git push $(x)\n"));
    assert_eq!(all[2].input.as_deref(), Some("$y $(date)\n"));
    let message = "git commit -m \"$(cat <<'EOF'\nDon't (ever) \"push\"\nEOF\n)\" && git push";
    let programs: Vec<_> = commands(message).iter().map(|c| c.words[0].clone()).collect();
    assert_eq!(programs, ["cat", "git", "git"]);
}

#[test]
fn redirections_are_no_arguments() {
    let all = commands("a 1 <in 2>&1 >out 2>/dev/null &>>log b; { c; } >more");
    assert_eq!(all[0].words, ["a", "1", "b"]);
    assert_eq!(all[0].reads, ["in"]);
    assert_eq!(all[0].writes, ["out", "log"]);
    assert_eq!(all[2].writes, ["more"]);
}

#[test]
fn folders_follow_cd() {
    for (line, expected) in [
        ("cd a && cd -P b; x", Some("/top/a/b")),
        ("(cd a); cd b | cat; sh -c 'cd c'; x", Some("/top")),
        ("cd $THERE && x", None),
        ("cd - && cd /else && git -C a -c k=v -C b commit -C HEAD", Some("/else/a/b")),
    ] {
        let folder = commands(line).pop().unwrap().acts_in(Path::new("/top"));
        assert_eq!(folder.as_deref(), expected.map(Path::new), "{line}");
    }
}

#[test]
fn it_is_known_when_a_failure_is_hidden() {
    // For the command `t`: whether the line's success proves it, and whether `z` needs it.
    for (line, decides, needed) in [
        ("t && z", true, true),
        ("(cd a && t) && x && z", true, true),
        ("t; z", false, false),
        ("t | tail && z", false, false),
        ("t || true && z", false, false),
        ("! t && z", false, false),
        ("t & z", false, false),
        ("x || t && z", false, false),
        ("t || exit 1; z", true, true),
        ("set -eo pipefail; t | tail; z", true, true),
        ("bash -o pipefail -c 't | tail' && z", true, true),
        ("if t; then z; fi", false, true),
        ("if t; then x; else z; fi", false, false),
        ("z $(t)", false, false),
    ] {
        let all = commands(line);
        let position = |name| all.iter().position(|command| command.program() == name).unwrap();
        let (test, last) = (position("t"), position("z"));
        let actual = (all[test].decides_status, all[last].needs.contains(&test));
        assert_eq!(actual, (decides, needed), "{line}");
    }
}

#[test]
fn any_text_is_read_to_its_end() {
    let pieces: Vec<_> =
        "a é ' \" ` $( ) ( (( ${ } { $' \\ \n ; ;; & && | || < > << <<- <( 2>&1 # \
        if then else fi for do done case in esac [[ ]] function ! sh -c eval cd x= env -o"
            .split(' ')
            .collect();
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut line = String::new();
        for _ in 0..dice.usize(..24) {
            line.extend([pieces[dice.usize(..pieces.len())], [" ", ""][dice.usize(..2)]]);
        }
        for (position, command) in commands(&line).iter().enumerate() {
            assert!(command.needs.iter().all(|&needed| needed < position), "{line}");
        }
    }
    for piece in ["( ", "$(", "\"$(", "{ ", "if ", "eval ", "a&&", "<(", "a <<b\n$(", "env "] {
        assert!(commands(&piece.repeat(20_000)).len() <= 1100, "{piece}");
    }
}
