fn main() {
    // `include_dir!` does not tell cargo which files it read.
    println!("cargo::rerun-if-changed=skills");

    // Relocating the libraries' tables at each start takes a third of a hook's time.
    let is = |name, value: &str| std::env::var(name).is_ok_and(|set| set == value);
    let is_static = std::env::var("CARGO_CFG_TARGET_FEATURE")
        .is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
