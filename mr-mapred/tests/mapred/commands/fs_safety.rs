//! `mr fs` destroys nothing that a shell would spare, and exposes nothing.

use std::io::Write;
use std::os::unix::fs::{chown, symlink};
use std::process::Stdio;

use super::Folder;

#[test]
fn a_path_with_two_readings_changes_nothing() {
    let folder = Folder::new();
    folder.write("a", "kept");
    symlink("in/sub", folder.path("link")).unwrap();
    let before = folder.ok("fs -ls -R");
    for (line, cause) in [
        ("-rm link/../a", "Is a link, so the .. after it has two meanings"),
        ("-rm -f typo/../a", "`typo/': No such file or directory"),
        ("-rm in/a/../b", "Is not a directory"),
        ("-rm -r in/*/../b", "No such file or directory"),
        ("-rm -r in/sub/..", "Ends in . or .."),
        ("-rm -r in/sub/{..,x}", "Ends in . or .."),
        (r"-rm -r in/sub/\.\.", "Ends in . or .."),
        ("-rm -r .", "Ends in . or .."),
        ("-rm -r in/{,x}", "leaves a name empty"),
        ("-rm -r in/{}", "leaves a name empty"),
        ("-rmr {,x}", "leaves a name empty"),
        ("-rm a/", "Is not a directory"),
        ("-rm -r in/*/", "Is not a directory"),
        ("-rm -r link/", "Is a link"),
        ("-mv link/../a moved", "two meanings"),
        ("-mv in/b link/../moved", "two meanings"),
        ("-moveFromLocal link/../a moved", "two meanings"),
        ("-moveFromLocal -f a a", "are identical"),
        ("-put -f in/b link/../a", "two meanings"),
        ("-get -f in/b link/../a", "two meanings"),
        ("-cp -f in/b a/.", "Is not a directory"),
        ("-getmerge in link/../a", "two meanings"),
        ("-appendToFile in/b link/../a", "two meanings"),
        ("-appendToFile a a", "Is one of the files to merge"),
        ("-truncate 0 link/../a", "two meanings"),
        ("-chmod -R 777 typo/..", "No such file or directory"),
    ] {
        let (code, _, err) = folder.run(&format!("fs {line}"));
        assert!(code == 1 && err.contains(cause), "{line}: {code} {err}");
        assert_eq!(folder.ok("fs -ls -R"), before, "{line}");
    }
    assert_eq!(folder.ok("fs -rm in/sub/../b in/a{,.bak}"), "Deleted in/b\nDeleted in/a\n");
    assert_eq!(folder.ok("fs -rm -r link in/*/"), "Deleted link\nDeleted in/sub\n");
}

#[test]
fn a_write_protected_file_stays() {
    let folder = Folder::new();
    folder.set_mode("in/sub/c", 0o444);
    for line in [
        "-getmerge in in/sub/c",
        "-put -f in/a in/sub/c",
        "-cp -f in/a in/sub/c",
        "-appendToFile in/a in/sub/c",
        "-truncate 0 in/sub/c",
        "-rm in/sub/c",
        "-rm -r in",
    ] {
        let (code, _, err) = folder.run(&format!("fs {line}"));
        assert!(code == 1 && err.contains("in/sub/c': Is write-protected"), "{line}: {code} {err}");
        assert_eq!([folder.read("in/a"), folder.read("in/sub/c")], ["one\n", "three\n"]);
    }
    assert_eq!(folder.ok("fs -rm -r -f in"), "Deleted in\n");
}

#[test]
fn a_copy_is_no_more_open_than_its_source() {
    let folder = Folder::new();
    ["old", "open/sub/x"].iter().for_each(|name| folder.write(name, ""));
    for (name, mode) in
        [("in/a", 0o600), ("in/b", 0o644), ("in/sub", 0o700), ("in/sub/c", 0o644), ("old", 0o644)]
    {
        folder.set_mode(name, mode);
    }
    let copies = "-cp in copy; -getmerge in merged; -getmerge in/sub shielded; -put -f in/a old; \
                  -appendToFile in/a appended; -cp in/sub open";
    let script: String = copies.split(';').map(|line| format!("$MR fs {line}\n")).collect();
    assert_eq!(folder.script(&format!("umask 0\n{script}")), (0, String::new(), String::new()));
    assert_eq!(["copy/sub", "copy/b"].map(|name| folder.mode(name)), [0o700, 0o644]);
    for name in ["copy/a", "merged", "shielded", "old", "appended", "open/sub/c"] {
        assert_eq!(folder.mode(name), 0o600, "{name}");
    }
}

#[test]
fn another_group_gains_nothing_from_a_copy() {
    let folder = Folder::new();
    folder.set_mode("in/a", 0o640);
    folder.ok("fs -cp -p in/a same");
    assert_eq!(folder.mode("same"), 0o640);
    // Only a superuser can make a file of a group that it is not in.
    if chown(folder.path("in/a"), None, Some(54321)).is_ok() {
        folder.ok("fs -cp in/a plain");
        folder.ok("fs -cp -pp in/a permissions");
        folder.ok("fs -cp -p in/a all");
        assert_eq!(["plain", "permissions", "all"].map(|name| folder.mode(name)), [0o600, 0o600, 0o640]);
        assert_eq!(folder.ok("fs -stat %g all"), "54321\n");
    }
}

#[test]
fn an_unfinished_replacement_is_private() {
    let folder = Folder::new();
    folder.set_mode("in/sub/c", 0o640);
    let mut put = folder.command("fs -put -f - in/sub/c").stdin(Stdio::piped()).spawn().unwrap();
    let mut input = put.stdin.take().unwrap();
    // More than a pipe holds, so the copy has begun once this returns.
    input.write_all(&[0; 2 << 20]).unwrap();
    let partial = folder.names("in/sub").remove(0);
    assert!(partial.ends_with("._COPYING_"));
    assert_eq!(folder.mode(&format!("in/sub/{partial}")), 0o600);
    drop(input);
    assert!(put.wait().unwrap().success());
    assert_eq!(folder.mode("in/sub/c"), 0o640);
}

#[test]
fn recursion_and_moves_spare_what_they_should() {
    let folder = Folder::new();
    folder.write("outside", "");
    folder.set_mode("outside", 0o600);
    symlink("../outside", folder.path("in/link")).unwrap();
    folder.ok("fs -chmod -R a+rX in");
    assert_eq!(folder.mode("outside"), 0o600);

    symlink("gone", folder.path("in/broken")).unwrap();
    assert_eq!(folder.run("fs -moveFromLocal in moved").0, 1);
    assert_eq!(folder.read("in/a"), "one\n");

    let safely = "$MR fs -D hadoop.shell.safely.delete.limit.num.files=2 -rm -r -safely in";
    assert_eq!(folder.script(&format!("echo n | {safely}")).0, 1);
    assert_eq!(folder.script(&format!("echo y | {safely}")).1, "Deleted in\n");
}
