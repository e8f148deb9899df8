//! A small project, and the moves that tests share.

use crate::sandbox::{Repo, Sandbox};

pub const FILE: &str = "src/shop.py";
pub const ROUNDING: &str = "Round half to even";
pub const ROUNDING_WHY: &str = "Totals must match the bank's statement.";
pub const ROUNDING_LINE: &str = "ROUND_HALF_EVEN";
pub const HOLD: &str = "Hold stock for ten minutes";
pub const HOLD_LINE: &str = "minutes=10";
pub const PLAIN_LINE: &str = "catalogue.by_sku";
pub const NONE: [&str; 0] = [];

pub const BASE: &str = "from decimal import Decimal


def find_item(catalogue, sku):
    wanted = sku.strip().upper()
    return catalogue.by_sku.get(wanted)


# pricing


def describe(item):
    label = f\"{item.name} ({item.sku})\"
    return label.ljust(LABEL_WIDTH)


def in_stock(item, warehouse):
    count = warehouse.count_of(item.sku)
    return count > item.reserved_count


# stock


def close_day(till):
    till.print_summary(copies=2)
    till.lock_drawer()
";

pub const ROUNDING_CODE: &str = "def total(basket):
    exact = sum(line.price * line.quantity for line in basket)
    cents = exact.quantize(Decimal(\"0.01\"), ROUND_HALF_EVEN)
    return Money(cents, basket.currency)
";

pub const HOLD_CODE: &str = "def reserve(item, customer):
    expires = clock.now() + timedelta(minutes=10)
    holds.insert(item.sku, customer.id, expires)
    return Reservation(item, expires)
";

/// Whether the git under test is new enough for a flag of `git init`.
pub fn git_can_init(flag: &str) -> bool {
    let can = Sandbox::default().at("probe").run(&["git", "init", flag], "").code == 0;
    if !can {
        eprintln!("this git has no {flag}");
    }
    can
}

/// A repository with one commit on main, before `init`.
pub fn plain(flags: &[&str]) -> Repo {
    let repo = Sandbox::default().repo("work", flags);
    repo.write(FILE, BASE);
    repo.write("README.md", "A shop.\n");
    repo.commit("Start");
    repo
}

/// A repository with one commit on main, after `init`.
pub fn started() -> Repo {
    let repo = plain(&[]);
    repo.sb(&["init"]);
    repo
}

/// A bare origin and a repository that pushes to it, both at the first commit.
pub fn with_remote() -> (Repo, Repo) {
    let repo = plain(&[]);
    let origin = repo.sandbox.repo("origin.git", &["--bare"]);
    repo.git(&["remote", "add", "origin", &origin.url()]);
    repo.git(&["push", "-q", "-u", "origin", "main"]);
    repo.sb(&["init"]);
    (origin, repo)
}

/// Writes `code` under a comment and records a decision on it, without committing.
pub fn write_block(repo: &Repo, comment: &str, code: &str, title: &str, flags: &[&str]) -> String {
    repo.replace(FILE, &format!("# {comment}\n"), &format!("# {comment}\n{code}"));
    let first = repo.line(FILE, &format!("# {comment}")) + 1;
    let at = format!("{FILE}:{first}-{}", first + code.lines().count() - 1);
    repo.record(title, &[&["--at", &at], flags].concat())
}

pub fn write_rounding(repo: &Repo) -> String {
    let flags = ["--why", ROUNDING_WHY, "--rejected", "floating point: it drifts by a cent"];
    write_block(repo, "pricing", ROUNDING_CODE, ROUNDING, &flags)
}

pub fn write_hold(repo: &Repo) -> String {
    write_block(repo, "stock", HOLD_CODE, HOLD, &["--why", "Checkout rarely takes longer."])
}

/// A branch `feature` of two commits to one file, each with its own decision.
pub fn feature(repo: &Repo) -> (String, String) {
    repo.git(&["switch", "-q", "-c", "feature"]);
    write_rounding(repo);
    let first = repo.commit("Add totals");
    write_hold(repo);
    (first, repo.commit("Add reservations"))
}

/// Each of the two decisions answers for its own lines in `file`, and for no others.
#[track_caller]
pub fn both_hold(repo: &Repo, file: &str) {
    assert_eq!(repo.why(file, ROUNDING_LINE), [ROUNDING]);
    assert_eq!(repo.why(file, HOLD_LINE), [HOLD]);
    assert_eq!(repo.why(file, PLAIN_LINE), NONE);
}
