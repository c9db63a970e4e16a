fn main() {
    println!("cargo::rustc-env=FROM_BUILD_SCRIPT={}", shapes::count_down(1000));
    println!("cargo::rustc-check-cfg=cfg(from_rustflags)");
}
