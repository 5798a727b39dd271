//! The smaller commands of `mr fs`. `cargo xtask conform fs` compares all of them with Hadoop's.

use std::io::Read;
use std::process::Stdio;

use super::Folder;

#[test]
fn describing() {
    let folder = Folder::new();
    folder.ok("fs -chmod 640 in/a");
    folder.ok("fs -touch -t 20010909:014640 in/a");
    assert_eq!(folder.ok("fs -stat in/a"), "2001-09-09 01:46:40\n");
    assert_eq!(
        folder.ok("fs -stat %n,%b,%F,%a,%A,%Y,%% in/a"),
        "a,4,regular file,640,rw-r-----,1000000000000,%\n"
    );
    assert_eq!(folder.ok("fs -count in"), "           2            3                 13 in\n");
    assert_eq!(folder.ok("fs -find in -iname {A,C} -print0"), "in/a\0in/sub/c\0");
    assert_eq!(folder.ok("fs -find -name s*"), "in/sub\n");
    assert!(folder.ok("fs -df -h .").starts_with("Filesystem  "));
    let warned = "dus: DEPRECATED: Please use 'du -s' instead.\n";
    assert_eq!(folder.run("dfs -dus in"), (0, "13  13  in\n".into(), warned.into()));
    let (code, _, err) = folder.run("fs -setfacl -b in");
    assert_eq!((code, &*err), (255, "-setfacl: Not supported: mr has no access control lists\n"));
}

#[test]
fn changing() {
    let folder = Folder::new();
    for (mode, wanted) in [("1750", 0o1750), ("a-t,g=rw,o+rX", 0o765), ("-w", 0o545), ("u=rw", 0o645)] {
        folder.ok(&format!("fs -chmod {mode} in/a"));
        assert_eq!(folder.mode("in/a"), wanted, "{mode}");
    }
    for line in ["-chmod 8 in", "-chmod u+q in", "-setrep 0 in", "-truncate 9 in/a", "-touch -t 9 in/a"] {
        assert_eq!(folder.run(&format!("fs {line}")).0, 255, "{line}");
    }
    folder.ok("fs -appendToFile in/b in/sub/c in/a");
    assert_eq!(folder.ok("fs -truncate 8 in/a"), "Truncated in/a to length: 8\n");
    folder.ok("fs -moveFromLocal in/a in/sub");
    assert_eq!(folder.read("in/sub/a"), "one\ntwot");
    assert_eq!(folder.run("fs -rmdir in").2, "rmdir: `in': Directory is not empty\n");
    assert_eq!(folder.names("in"), ["b", "sub"]);
}

#[test]
fn head_and_tail_print_a_kilobyte_and_tail_follows() {
    let folder = Folder::new();
    let text: String = (0..500).map(|number| format!("{number}\n")).collect();
    folder.write("long", &text);
    assert_eq!(folder.ok("fs -head long"), text[..1024]);
    assert_eq!(folder.ok("fs -tail long"), text[text.len() - 1024..]);
    let mut tail = folder.command("fs -tail -f -s 10 in/a").stdout(Stdio::piped()).spawn().unwrap();
    let (mut printed, mut seen) = (tail.stdout.take().unwrap(), [0; 7]);
    printed.read_exact(&mut seen[..4]).unwrap();
    folder.ok("fs -appendToFile in/b in/a");
    printed.read_exact(&mut seen[4..]).unwrap();
    tail.kill().and_then(|()| tail.wait()).unwrap();
    assert_eq!(&seen, b"one\ntwo");
}

#[test]
fn expunge_deletes_only_expired_checkpoints() {
    let folder = Folder::new();
    ["Current/new", "010909014640/old", "mine/x"]
        .iter()
        .for_each(|name| folder.write(&format!(".Trash/{name}"), ""));
    for _ in 0..2 {
        folder.ok("fs -D fs.trash.interval=60 -expunge");
        let names = folder.names(".Trash");
        assert_eq!(
            (folder.names(&format!(".Trash/{}", names[0])), &names[1..]),
            (vec!["new".into()], &["mine".into()][..])
        );
    }
    folder.ok("fs -expunge -immediate");
    assert_eq!(folder.names(".Trash"), ["mine"]);
}

/// Linux has a disk of its own for shared memory.
#[cfg(target_os = "linux")]
#[test]
fn a_move_to_another_disk_is_whole_or_not_at_all() {
    let (folder, other) = (Folder::new(), tempfile::tempdir_in("/dev/shm").unwrap());
    let target = other.path().join("moved");
    folder.set_mode("in/a", 0o750);
    std::os::unix::fs::symlink("gone", folder.path("in/broken")).unwrap();
    assert_eq!(folder.run(&format!("fs -mv in {}", target.display())).0, 1);
    assert_eq!((other.path().read_dir().unwrap().count(), folder.read("in/a")), (0, "one\n".into()));
    folder.ok("fs -rm in/broken");
    folder.ok(&format!("fs -mv in {}", target.display()));
    assert_eq!(folder.ok(&format!("fs -stat %a,%b {}/a", target.display())), "750,4\n");
    assert!(folder.names("").is_empty());
}
