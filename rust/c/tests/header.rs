//! Holds `include/kafedge.h` to the source. With `UPDATE_HEADER=1` set, it rewrites the header.

use std::{env, fs};

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let mut header = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src("src/lib.rs")
        .with_src("../core/src/error.rs")
        .with_src("../core/src/pipeline/life.rs")
        .with_src("../core/src/pipeline/status.rs")
        .with_src("../core/src/runtime/state.rs")
        .with_src("../core/src/store/flash.rs")
        .generate()
        .unwrap()
        .write(&mut header);
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write("include/kafedge.h", &header).unwrap();
    }
    assert!(
        fs::read("include/kafedge.h").unwrap() == header,
        "the header is out of date: run `UPDATE_HEADER=1 cargo test -p kafedge-c`"
    );
}
