//! `mr completions`, as bash runs it.

use std::process::Command;

fn offered(line: &str) -> String {
    let ask = format!(
        r#"eval "$("$0" completions bash)"; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _mr; echo -n "${{COMPREPLY[*]}}""#
    );
    let output = Command::new("bash").args(["-c", &ask, env!("CARGO_BIN_EXE_mr")]).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn offers_commands_and_their_own_options() {
    assert_eq!(offered("mr j"), "jar job");
    assert_eq!(offered("mr fs -get"), "-get -getmerge");
    assert_eq!(offered("mr streaming -input in -ma"), "-mapper");
    assert_eq!(offered("mr job -k"), "-kill");
    assert_eq!(offered("mr job -ma"), "");
    assert_eq!(offered("mr fs -cat ''"), "", "paths are left to the shell");
}
