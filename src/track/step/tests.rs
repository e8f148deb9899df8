use super::*;

/// Lines of 30 characters that differ from all others with another name.
pub fn code(name: &str, lines: usize) -> String {
    (0..lines).map(|n| format!("{name}_{n} = compute_{name}_{n}(settings)\n")).collect()
}

/// Labels some lines of a file's first version, each with its own index, and steps through the
/// others. Gives each label as its line now, its line at first and its evidence.
pub fn follow(versions: &[&str], lines: Range<usize>) -> Vec<(usize, usize, Evidence)> {
    let labels = labels_after(versions, lines.map(|line| (line, Label::new(line as u32))));
    labels.iter().map(|(line, label)| (line, label.owner as usize, label.evidence)).collect()
}

pub fn labels_after(versions: &[&str], first: impl Iterator<Item = (usize, Label)>) -> Labels {
    let mut labels = Labels::default();
    labels.add(first);
    for &[old, new] in versions.array_windows() {
        let old = Version::new(old.as_bytes());
        let new = Version::new(new.as_bytes());
        step(std::slice::from_mut(&mut labels), &[FileDiff::new(&old, &new)]);
    }
    labels
}

/// Moves some text from one file into another, and gives the evidence of each of its lines there.
pub fn move_across(moved: &str) -> Vec<Evidence> {
    let texts = [
        format!("{}{moved}{}", code("head", 3), code("tail", 3)),
        format!("{}{}", code("head", 3), code("tail", 3)),
        format!("{}{}", code("top", 3), code("end", 3)),
        format!("{}{moved}{}", code("top", 3), code("end", 3)),
    ];
    let [from_old, from_new, to_old, to_new] =
        texts.each_ref().map(|it| Version::new(it.as_bytes()));
    let mut labels = [Labels::default(), Labels::default()];
    labels[0].add((3..3 + moved.lines().count()).map(|line| (line, Label::new(0))));
    step(&mut labels, &[FileDiff::new(&from_old, &from_new), FileDiff::new(&to_old, &to_new)]);
    labels[1].iter().map(|(_, label)| label.evidence).collect()
}

#[test]
fn lines_that_stay_are_kept_whatever_their_whitespace() {
    let later = format!("import os\n{}", code("tax", 2).replace("tax_1 =", "\ttax_1="));
    assert_eq!(follow(&[&code("tax", 2), &later], 1..2), [(2, 1, Evidence::Kept)]);
}

#[test]
fn a_block_is_followed_within_its_file_and_into_another() {
    let before = code("tax", 3) + &code("fee", 9);
    let after = code("fee", 9) + &code("tax", 3);
    assert_eq!(follow(&[&before, &after], 1..2), [(10, 1, Evidence::Moved)]);
    assert_eq!(move_across(&code("tax", 3)), [Evidence::Moved; 3]);
}

#[test]
fn a_line_that_is_edited_while_its_block_moves_is_edited() {
    let before = code("tax", 7) + &code("fee", 20);
    let after = code("fee", 20) + &code("tax", 7).replace("tax_3(settings", "tax_3(settings, 2");
    assert_eq!(follow(&[&before, &after], 3..4), [(23, 3, Evidence::Edited)]);
}

#[test]
fn the_weakest_evidence_of_all_steps_stands() {
    let versions =
        ["send(host, port)\n", "send(\n  host,\n  port\n)\n", "send(\n  host,\n  port + 1\n)\n"];
    let found = follow(&versions, 0..1);
    assert_eq!(found[1], (1, 0, Evidence::Rewrapped));
    assert_eq!(found[2], (2, 0, Evidence::Edited));
}

#[test]
fn a_deleted_or_edited_line_returns_exact_beside_its_neighbours() {
    let whole = code("tax", 5);
    let deleted = whole.replace("tax_2 = compute_tax_2(settings)\n", "");
    let edited = whole.replace("tax_2(settings", "tax_2(settings, 2");
    for between in [&deleted, &edited] {
        assert_eq!(follow(&[&whole, between, &whole], 2..3), [(2, 2, Evidence::Returned)]);
    }
    let elsewhere =
        format!("{deleted}{}tax_2 = compute_tax_2(settings)\n{}", code("fee", 4), code("end", 4));
    assert_eq!(follow(&[&whole, &deleted, &elsewhere], 2..3), []);
}

#[test]
fn a_step_runs_backwards() {
    let old = code("tax", 3) + &code("fee", 9);
    let new =
        code("fee", 9) + &code("tax", 3).replace("tax_0 =", "tax_0: int =") + "brand_new = True\n";
    assert_eq!(follow(&[&new, &old], 10..13), [(1, 10, Evidence::Moved), (2, 11, Evidence::Moved)]);
}

#[test]
fn lines_that_are_written_again_in_their_place_have_changed_only_for_a_broad_owner() {
    let before = code("tax", 5);
    let after = code("tax", 5) + "import os\n";
    let old = Version::new(before.as_bytes());
    let new = Version::new(after.as_bytes());
    let written = [false, true, true, true, false, false];
    for (broad, evidence) in [(true, Evidence::Edited), (false, Evidence::Returned)] {
        let label = Label { broad, ..Label::new(0) };
        let mut labels = Labels::default();
        labels.add([(2, label)]);
        step(std::slice::from_mut(&mut labels), &[FileDiff::with_written(&old, &new, &written)]);
        assert_eq!(Vec::from_iter(labels.iter()), [(2, label.after(evidence))]);
    }
}

#[test]
fn a_deletion_in_the_midst_marks_the_lines_beside_it() {
    let whole = code("tax", 5);
    let less = whole.replace("tax_2 = compute_tax_2(settings)\n", "");
    let labels = labels_after(&[&whole, &less], (0..5).map(|line| (line, Label::new(7))));
    let hashes = Version::new(less.as_bytes()).hashes;
    assert_eq!(labels.ranges(&hashes), [(7, 0..4, false), (7, 1..3, true)]);
}

#[test]
fn a_deletion_marks_no_line_that_only_reads_like_its_neighbour() {
    let whole = ["tax", "fee", "tip"].map(|name| code(name, 3) + "settle(account)\n").concat();
    let less = whole.replace("tip_0 = compute_tip_0(settings)\n", "");
    let labels = labels_after(&[&whole, &less], (0..12).map(|line| (line, Label::new(7))));
    let hashes = Version::new(less.as_bytes()).hashes;
    assert_eq!(labels.ranges(&hashes), [(7, 0..11, false), (7, 7..9, true)]);
}

#[test]
fn an_edit_that_is_undone_leaves_no_mark_while_another_stays() {
    let whole = code("tax", 9);
    let one = whole.replace("tax_7(settings", "tax_7(settings, 2");
    let both = one.replace("tax_2(settings", "tax_2(settings, 2");
    let labels = labels_after(&[&whole, &both, &one], (0..9).map(|line| (line, Label::new(7))));
    let hashes = Version::new(one.as_bytes()).hashes;
    assert_eq!(labels.ranges(&hashes), [(7, 0..7, false), (7, 7..8, true), (7, 8..9, false)]);
}

#[test]
fn a_reformat_edits_nothing() {
    let old = Version::new(b"name = 'tax'\n");
    let new = Version::new(b"name = \"tax\";\n");
    for (is_reformat, expected) in [(false, Evidence::Edited), (true, Evidence::Rewrapped)] {
        let mut labels = Labels::default();
        labels.add([(0, Label::new(0))]);
        step(
            std::slice::from_mut(&mut labels),
            &[FileDiff { is_reformat, ..FileDiff::new(&old, &new) }],
        );
        assert_eq!(labels.iter().map(|(_, label)| label.evidence).collect::<Vec<_>>(), [expected]);
    }
}
