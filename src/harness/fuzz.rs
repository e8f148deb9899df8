use crate::fuzz::fuzz;

#[test]
fn patches() {
    let patch = "*** Begin Patch\n*** Add File: a.txt\n+one\n*** Update File: b.py\n\
        *** Move to: c.py\n@@ def f():\n keep\n-old\n+new\n\n*** End of File\n\
        *** Delete File: d\n*** End Patch\n";
    fuzz(1000, &[patch], |text| {
        assert!(super::patch::edits(text).len() <= text.lines().count(), "edits from nothing");
    });
}
