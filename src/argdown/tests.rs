use super::*;

const STRUCTURE: &str = "<A>: Why.\n\n(1) [P]: p\n(2) q\n-- one, two {uses: [1, 2]} --\n\
    (3) [M]: m\n(4) r\n----\n(5) [C]: c\n  -> [T]: t\n";

/// The accepted, defeated and undecided nodes that have a title.
#[track_caller]
fn verdicts(text: &str) -> [String; 3] {
    let map = check(text);
    assert_eq!(map.errors, []);
    let Extension { accepted, defeated, undecided } = map.extension.unwrap();
    [accepted, defeated, undecided].map(|nodes| {
        let titled = nodes.iter().filter(|node| !node.title.starts_with("Untitled"));
        titled.map(Node::to_string).collect()
    })
}

#[test]
fn each_symbol_gives_its_relation_and_direction() {
    let map = check(
        "<A>: a\n + [b]\n <+ [c]\n - [d]\n <- [e]\n _ [f]\n <_ [g]\n +> [h]\n -> [i]\n _> <j>\n\
        \x20  >< [k]",
    );
    let show = |it: &Relation| format!("{} {:?} {}", it.from, it.kind, it.to);
    assert_eq!(
        map.relations.iter().map(show).collect::<Vec<_>>().join(", "),
        "[b] Support <A>, [c] Support <A>, [d] Attack <A>, [e] Attack <A>, [f] Undercut <A>, \
        [g] Undercut <A>, <A> Support [h], <A> Attack [i], <A> Undercut <j>, <j> Contradictory [k]"
    );
}

#[test]
fn a_structure_has_roles_and_rules() {
    let map = check(STRUCTURE);
    let steps = &map.arguments[0].structure;
    let roles: Vec<_> = steps.iter().map(|step| step.role).collect();
    use Role::*;
    assert_eq!(roles, [Premise, Premise, IntermediaryConclusion, Premise, MainConclusion]);
    assert_eq!(steps[2].rules, ["one", "two"]);
    assert_eq!(steps[1].statement, "Untitled 1");
}

#[test]
fn comments_data_and_layout_change_nothing() {
    let clean = check("[A]: See https://a.test and src/*.rs\n  - <B>: one two\n");
    let dressed = "\u{feff}===\r\ntitle: é\r\n===\r\n\r\n# Héad\r\n \r\n/* x\r\n\r\ny */\r\n\
        [A]: See https://a.test and src/*.rs {a: {b: 1},\r\n c: 2}\r\n// é\r\n\
        \t- <B>: one <!-- é -->\r\n\t  two  \r\n\r\n\r\n";
    assert_eq!(check(dressed), clean);
    assert_eq!(check(&dressed.replace('\n', "")), clean);
    assert_eq!(clean.statements[0].text, "See https://a.test and src/*.rs");
}

#[test]
fn a_defended_claim_is_accepted_and_a_circle_is_undecided() {
    assert_eq!(verdicts("[A]: a\n - <B>: b\n  - <C>: c\n + <D>: d"), ["[A]<C><D>", "<B>", ""]);
    assert_eq!(verdicts("[A]: a\n >< [B]: b\n -> [C]: c"), ["", "", "[A][B][C]"]);
    assert_eq!(verdicts("[A]: a\n >< [B]: b\n  - <C>: c"), ["[A]<C>", "[B]", ""]);
}

#[test]
fn strict_mode_makes_attacks_between_statements_mutual() {
    let text = "[A]: a\n - [B]: b";
    assert_eq!(verdicts(text), ["[B]", "[A]", ""]);
    let strict = format!("===\nmodel:\n  mode: strict\n===\n\n{text}");
    assert_eq!(verdicts(&strict), ["", "", "[A][B]"]);
}

#[test]
fn a_conclusion_stands_and_falls_with_its_arguments() {
    assert_eq!(verdicts(STRUCTURE), ["[P][M][C]<A>", "[T]", ""]);
    let with = |more: &str| verdicts(&format!("{STRUCTURE}\n{more}"));
    assert_eq!(with("<X>: x\n -> [P]"), ["[T]<X>", "[P][M][C]<A>", ""]);
    assert_eq!(with("<X>: x\n -> [C]"), ["[P][M][T]<X>", "[C]<A>", ""]);
    assert_eq!(with("<X>: x\n _> <A>\n\n<B>\n\n(1) s\n----\n(2) [C]")[1], "[T]<A>");
    let undercut = STRUCTURE.replace("--\n(3)", "--\n  _ <X>: x\n(3)");
    assert_eq!(verdicts(&undercut), ["[P][T]<X>", "[M][C]<A>", ""]);
}

#[test]
fn errors_say_what_and_where() {
    for (text, message, line, column) in [
        ("// nothing", "no statement", 1, 1),
        ("[A]: a\n[B]: b", "no blank line", 2, 1),
        ("[A]: a\n\n  + b", "nothing to relate", 3, 3),
        ("[A]: a\n- b", "nothing to relate", 2, 1),
        ("[A]: é /* b", "never closed", 1, 8),
        ("[A: a", "never closed", 1, 1),
        ("===\na: 1", "never closed", 1, 1),
        ("===\na: [\n===\n\nb", "YAML", 1, 1),
        ("[A]:", "missing", 1, 1),
        ("a\n  + <B> b", "no colon", 2, 3),
        ("(1) a\n(2) b", "no conclusion", 2, 1),
        ("(1) a\n----", "no conclusion", 2, 1),
        ("a\n----\n(1) b", "numbered statement", 2, 1),
        ("(1) <A>\n----\n(2) b", "only a statement", 1, 1),
        ("(1) a\n----\n  - b\n(2) c", "only be undercut", 3, 3),
        ("<A>\n\n(1) a\n----\n(2) b\n\n<A>\n\n(1) c\n----\n(2) d", "already has", 9, 1),
    ] {
        let map = check(text);
        let [error] = &map.errors[..] else { panic!("{text:?}: {:?}", map.errors) };
        assert!(error.message.contains(message), "{text:?}: {error:?}");
        assert_eq!((error.span.line, error.span.column), (line, column), "{text:?}");
        assert_eq!(map.extension, None);
    }
    assert!(check(&"a".repeat(MAX_MAP_BYTES + 1)).errors[0].message.contains("1 MB"));
}

#[test]
fn a_misspelt_title_draws_a_warning() {
    let map = check("[SQLite]: a\n\n<B>: b\n  -> [Sqlite] #db");
    assert_eq!(map.warnings.len(), 1);
    assert_eq!(map.warnings[0].message, "[Sqlite] is never defined");
}

#[test]
fn verdicts_are_the_least_fixed_point_of_defence() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let attacks: Vec<_> =
            (0..random.usize(..12)).map(|_| (random.u8(..7), random.u8(..7))).collect();
        let nodes = (0..7).map(|node| format!("<{node}>: text\n\n"));
        let edges = attacks.iter().map(|(from, to)| format!("<{from}>\n -> <{to}>\n\n"));
        let mut accepted: Vec<u8> = Vec::new();
        for _ in 0..7 {
            let beaten = |node| accepted.iter().any(|&winner| attacks.contains(&(winner, node)));
            let defended = |node: &u8| attacks.iter().all(|(by, to)| to != node || beaten(*by));
            accepted = (0..7).filter(defended).collect();
        }
        let expected: String = accepted.iter().map(|node| format!("<{node}>")).collect();
        assert_eq!(verdicts(&nodes.chain(edges).collect::<String>())[0], expected, "{attacks:?}");
    }
}

#[test]
fn any_text_gives_verdicts_or_errors_with_valid_spans() {
    let pieces: Vec<_> = "\n|\n|\n\n|\r\n| |  |[|]|<|>|:|[a]|<b>|é|\u{a0}|\u{feff}|+|-|_ |><|----|\
        --|(1)|* |# |{|}|//|/*|*/|<!--|-->|===|\\|\n(2) x|\n----\n(3) y|\n  - z"
        .split('|')
        .collect();
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..5000 {
        let text: String =
            (0..random.usize(..16)).map(|_| *random.choice(&pieces).unwrap()).collect();
        let map = check(&text);
        assert_eq!(map.extension.is_some(), map.errors.is_empty(), "{text:?}");
        for Problem { span, .. } in map.errors.iter().chain(&map.warnings) {
            assert!(text.get(span.offset..span.offset + span.length).is_some(), "{text:?}");
        }
    }
}
