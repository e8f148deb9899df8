//! `install.sh`, on an archive that `.ci/package` made of a stand-in program.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use crate::sandbox::{Outcome, Repo, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const ARCHIVE: &str = "the release/git-snowball-x86_64-unknown-linux-gnu.tar.gz";

pub fn released() -> Repo {
    let home = Sandbox::default().at("home");
    home.write_script("built/git-snowball", "#!/bin/sh\necho git-snowball 9.9.9\n");
    home.ok(
        &[
            &format!("{ROOT}/.ci/package"),
            "built/git-snowball",
            "x86_64-unknown-linux-gnu",
            "the release",
        ],
        "",
    );
    home.ok(&["sh", "-c", "cd 'the release' && sha256sum -- *.tar.gz >SHA256SUMS"], "");
    home
}

fn install(home: &Repo, args: &[&str]) -> Outcome {
    home.run(&[&["sh", &format!("{ROOT}/install.sh")], args].concat(), "")
}

#[test]
fn a_release_is_installed_from_a_folder_or_a_url() {
    let home = released();
    for from in ["the release".to_owned(), format!("{}/the%20release/", home.url())] {
        let outcome = install(&home, &["--from", &from]);
        assert!(outcome.stdout.contains("Installed git-snowball 9.9.9"), "{outcome:?}");
        assert_eq!(home.ok(&[".local/bin/git-snowball"], ""), "git-snowball 9.9.9");
        assert!(home.path.join(".local/share/zsh/site-functions/_git-snowball").exists());
    }
}

#[test]
fn nothing_is_installed_without_a_matching_checksum() {
    for (damaged, cause) in [(ARCHIVE, "checksum"), ("the release/SHA256SUMS", "does not list")] {
        let home = released();
        home.write(damaged, "something else");
        let outcome = install(&home, &["--from", "the release"]);
        assert!(outcome.code == 1 && outcome.stderr.contains(cause), "{outcome:?}");
        assert!(!home.path.join(".local").exists());
    }
}

#[test]
fn the_checkouts_copy_asks_where_the_release_is() {
    assert!(install(&Sandbox::default().at("home"), &[]).stderr.contains("--from"));
}
