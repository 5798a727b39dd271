//! `mr` and `mr fs`, run as a user runs them.

use std::ffi::OsStr;
use std::fs;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, UNIX_EPOCH};

use mr_io::codec::Codec;
use sha2::{Digest, Sha256};

use super::Folder;

#[test]
fn help_version_and_slips() {
    let folder = Folder::new();
    assert!(folder.ok("version").starts_with("Hadoop 3.5.0 "));
    assert!(folder.ok("--help").contains("mr fs -text"));
    for line in ["help help", "-h -h", "help --help"] {
        assert_eq!(folder.ok(line), folder.ok("--help"));
    }
    assert!(folder.ok("help fs").contains("-getmerge [-nl]"));
    assert!(folder.ok("fs -help rm").starts_with("-rm [-f]"));
    for (line, code, hint) in [
        ("verison", 2, "Did you mean `mr version`?"),
        ("ls", 2, "Did you mean `mr fs -ls`?"),
        ("fs ls", 255, "ls: Unknown command\nDid you mean -ls?"),
        ("fs -mkdri x", 255, "Did you mean -mkdir?"),
        ("fs -ls -z", 255, "-ls: Illegal option -z\nUsage: mr fs -ls [-C]"),
        ("fs -mv a", 255, "-mv: Not enough arguments: expected 2 but got 1"),
        ("fs -test in", 255, "-test: No test flag given"),
    ] {
        let (actual, _, err) = folder.run(line);
        assert!(actual == code && err.contains(hint), "{line}: {actual} {err}");
    }
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let folder = Folder::new();
    for (line, message) in [
        ("-ls nope", "ls: `nope': No such file or directory"),
        ("-ls file://$CWD/n*", "ls: `file://$CWD/n*': No such file or directory"),
        ("-ls gs://bucket/x", "ls: gs://bucket/x: this build has no \"gs\" file system"),
        ("-cat in", "cat: `in': Is a directory"),
        ("-mkdir in", "mkdir: `in': File exists"),
        ("-mkdir -p in/a", "mkdir: `in/a': Is not a directory"),
        ("-mkdir x/y", "mkdir: `file:$CWD/x': No such file or directory"),
        ("-touchz in/a", "touchz: `in/a': Not a zero-length file"),
        ("-put in/a in/b", "put: `in/b': File exists"),
        ("-put in/a in/b x", "put: `x': No such file or directory"),
        ("-put in/a x/", "put: `x/': No such file or directory: `file:$CWD/x'"),
        ("-cp -f in/a in/b/", "cp: `in/b/': Is not a directory"),
        ("-get -f in/a in/b/", "get: `in/b/': Is not a directory"),
        ("-getmerge in/a in/b/", "getmerge: `in/b/': Is not a directory"),
        ("-getmerge in x/", "getmerge: `x/': Is a directory"),
        ("-cp in/a in/b/x", "cp: `in/b/x': Is not a directory: `file:$CWD/in/b'"),
        ("-get in/a in/b in/sub/c", "get: `in/sub/c': Is not a directory"),
        ("-cp in in/sub", "cp: `in' to `in/sub/in': is a subdirectory of itself"),
        ("-mv in/a in/b", "mv: `in/b': File exists"),
        ("-getmerge in nope x", "getmerge: `nope': No such file or directory"),
        ("-getmerge in in/b", "getmerge: `in/b': Is one of the files to merge"),
        ("-rm in", "rm: `in': Is a directory"),
        ("-rm nope", "rm: `nope': No such file or directory"),
    ] {
        assert_eq!(folder.run(&format!("fs {line}")), (1, String::new(), format!("{message}\n")));
    }
    assert_eq!(folder.command("fs -rm -r").arg("").output().unwrap().status.code(), Some(255));
    assert_eq!(folder.names(""), ["in"]);
    assert_eq!(folder.ok("fs -cat in/[ab] in/sub/*"), "one\ntwothree\n");
}

#[test]
fn ls_has_hadoops_columns_and_keeps_the_style_of_the_path() {
    let folder = Folder::new();
    let file = fs::File::options().write(true).open(folder.path("in/a")).unwrap();
    file.set_len(1536).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(1_000_000_000)).unwrap();
    file.set_permissions(fs::Permissions::from_mode(0o640)).unwrap();
    let listing = folder.ok("fs -ls in");
    let lines: Vec<_> = listing.lines().collect();
    assert_eq!((lines[0], lines.len()), ("Found 3 items", 4));
    assert!(lines[1].starts_with("-rw-r-----   1 "), "{listing}");
    assert!(lines[1].ends_with("       1536 2001-09-09 01:46 in/a"), "{listing}");
    assert!(folder.ok("fs -ls -h in/a").contains("      1.5 K 2001"));

    assert_eq!(folder.ok("fs -ls -C -R"), "in\nin/a\nin/b\nin/sub\nin/sub/c\n");
    assert_eq!(folder.ok("fs -ls -C -r in"), "in/sub\nin/b\nin/a\n");
    assert!(folder.ok("fs -ls -C -t in").ends_with("in/a\n"));
    assert_eq!(folder.ok("fs -ls -C -d $CWD/in file://$CWD/i?"), "$CWD/in\nfile://$CWD/in\n");
    assert_eq!(folder.ok("fs -du in"), "1536  1536  in/a\n3     3     in/b\n6     6     in/sub\n");
    assert_eq!(folder.ok("fs -du -s -h in"), "1.5 K  1.5 K  in\n");
}

#[test]
fn test_answers_with_its_exit_code() {
    let folder = Folder::new();
    folder.ok("fs -touchz empty");
    for (flag, yes, no) in [
        ("e", "in", "x"),
        ("d", "in", "in/a"),
        ("f", "in/a", "in"),
        ("z", "empty", "in/a"),
        ("s", "in/a", "empty"),
        ("r", "in", "x"),
    ] {
        folder.ok(&format!("fs -test -{flag} {yes}"));
        assert_eq!(folder.run(&format!("fs -test -{flag} {no}")), (1, String::new(), String::new()));
    }
}

#[test]
fn copies_moves_and_merges() {
    let folder = Folder::new();
    folder.ok("fs -mkdir -p x/y");
    folder.ok("fs -put in file://$CWD/x/y");
    folder.ok("fs -get x/y/in back");
    folder.ok("fs -mv back/a back/b back/sub");
    assert_eq!(folder.names("back/sub"), ["a", "b", "c"]);
    folder.ok("fs -touchz back/sub/d");
    folder.ok("fs -getmerge in all");
    assert_eq!(folder.read("all"), "one\ntwo");
    folder.ok("fs -getmerge -nl back/sub all");
    assert_eq!(folder.read("all"), "one\n\ntwo\nthree\n\n\n");
    folder.ok("fs -getmerge -nl -skip-empty-file back/sub/[bd] all");
    assert_eq!(folder.read("all"), "two\n");
    assert_eq!(folder.ok("fs -getmerge in /dev/stdout"), "one\ntwo");
}

#[test]
fn replacing_keeps_links_and_permissions_and_drops_stale_checksums() {
    let folder = Folder::new();
    fs::set_permissions(folder.path("in/a"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("in/a", folder.path("link")).unwrap();
    folder.ok("fs -put -f in/b link");
    folder.ok("fs -cp -f in/a in/a");
    folder.ok("fs -cp -p in/a kept");
    assert!(folder.path("link").is_symlink());
    assert_eq!(folder.read("kept"), "two");
    assert_eq!(folder.path("kept").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(folder.names("in"), ["a", "b", "sub"]);
    folder.write("in/.moved.crc", "crc\0");
    folder.ok("fs -mv in/b in/moved");
    assert_eq!(folder.names("in"), ["a", "moved", "sub"]);
}

#[test]
fn only_hadoops_own_checksum_files_are_left_out() {
    let folder = Folder::new();
    let mine = [".alone.crc", ".b.crc", ".folder.crc/file"];
    mine.iter().for_each(|name| folder.write(&format!("in/{name}"), "mine"));
    folder.ok("fs -cp in copy");
    assert_eq!(folder.names("copy"), [".alone.crc", ".b.crc", ".folder.crc", "a", "b", "sub"]);
    assert_eq!(mine.map(|name| folder.read(&format!("copy/{name}"))), ["mine"; 3]);
}

#[test]
fn a_failed_copy_leaves_the_target_as_it_was() {
    let folder = Folder::new();
    symlink("gone", folder.path("in/broken")).unwrap();
    folder.write("all", "old");
    let (code, _, err) = folder.run("fs -getmerge in all");
    assert!(code == 1 && err.contains("in/broken"), "{err}");
    assert_eq!(folder.read("all"), "old");
    assert_eq!(folder.names(""), ["all", "in"]);

    folder.write("other/a", "other");
    assert_eq!(folder.run("fs -put -f in/a other/a in/sub").2, "put: `in/sub/a': File exists\n");
    assert_eq!(folder.read("in/sub/a"), "one\n");
}

#[test]
fn standard_input_appears_whole_or_not_at_all() {
    const TYPED_BYTE: &[u8] = b"\x01x";
    let folder = Folder::new();
    let interrupted =
        ["fs -put - new", "streaming loadtb new", "jar any.jar loadtb new"].map(|line| (line, true));
    for (line, interrupt) in interrupted.into_iter().chain([("fs -put - new", false)]) {
        let mut put = folder.command(line).stdin(Stdio::piped()).spawn().unwrap();
        let mut input = put.stdin.take().unwrap();
        // More than a pipe holds, so the copy has begun once this returns.
        input.write_all(&TYPED_BYTE.repeat(1 << 20)).unwrap();
        assert!(!folder.path("new").exists());
        if interrupt {
            let pid = rustix::process::Pid::from_child(&put);
            rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
            assert!(!put.wait().unwrap().success());
            assert_eq!(folder.names(""), ["in"]);
        } else {
            drop(input);
            assert!(put.wait().unwrap().success());
            assert_eq!(folder.read("new").len(), 2 << 20);
        }
    }
}

#[test]
fn a_hang_up_discards_the_copy_unless_it_is_ignored() {
    // More is written than a pipe holds, so the copy has begun when the signal is sent.
    let script = |start, end| {
        format!(
            "mkfifo pipe; {start} $MR fs -put - new <pipe & exec 3>pipe; rm pipe; head -c 2000000 /dev/zero >&3
            kill -HUP $!; {end}; wait $! || true; ls -A"
        )
    };
    assert_eq!(Folder::new().script(&script("", "true")).1, "in\n");
    assert_eq!(Folder::new().script(&script("nohup", "sleep 0.2; exec 3>&-")).1, "in\nnew\n");
}

#[test]
fn pipes_and_link_loops_in_a_tree_are_errors() {
    let folder = Folder::new();
    assert!(Command::new("mkfifo").arg(folder.path("in/pipe")).status().unwrap().success());
    assert!(folder.path("in/pipe").metadata().unwrap().file_type().is_fifo());
    symlink("..", folder.path("in/sub/up")).unwrap();
    let (code, _, err) = folder.run("fs -cp in copy");
    assert!(code == 1 && err.contains("in/pipe: is a pipe"), "{err}");
    assert_eq!(folder.read("copy/sub/c"), "three\n");
    for line in ["fs -ls -R in", "fs -du in", "fs -cp in again"] {
        assert!(folder.run(line).2.contains("in/sub/up: links to a directory that holds it"));
    }
    assert_eq!(folder.ok("fs -rm -r in/sub/up"), "Deleted in/sub/up\n");
    assert_eq!(folder.read("in/a"), "one\n");
}

#[test]
fn a_pipe_takes_bytes_but_no_attributes() {
    let folder = Folder::new();
    assert!(Command::new("mkfifo").arg("-m600").arg(folder.path("pipe")).status().unwrap().success());
    let pipe = folder.path("pipe");
    let reader = std::thread::spawn(|| fs::read_to_string(pipe).unwrap());
    folder.ok("fs -cp -f -p in/a pipe");
    assert_eq!(reader.join().unwrap(), "one\n");
    assert_eq!(folder.path("pipe").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(folder.run("fs -touchz pipe").2, "touchz: `pipe': Is a pipe or device\n");
}

#[test]
fn a_file_is_not_printed_into_itself() {
    let folder = Folder::new();
    for name in ["cat", "text"] {
        let all = fs::File::create(folder.path("in/c")).unwrap();
        let output = folder.command(&format!("fs -{name} in/?")).stdout(all).output().unwrap();
        assert_eq!(output.stderr, format!("{name}: `in/c': Is also the output\n").as_bytes());
        assert_eq!(folder.read("in/c"), "one\ntwo");
    }
}

#[test]
fn any_name_works() {
    let folder = Folder::new();
    folder.write("a1", "other");
    for name in [&b"a[1]"[..], b"12:00, 50%", b"{x", b"caf\xe9", b"a\\b"] {
        let name = OsStr::from_bytes(name);
        if cfg!(target_os = "linux") || name.to_str().is_some() {
            let run = |line| folder.command(line).arg(name).output().unwrap().stdout;
            run("fs -put in/a");
            assert_eq!(run("fs -cat"), b"one\n");
            assert_eq!(run("fs -rm"), [b"Deleted ", name.as_bytes(), b"\n"].concat());
        }
    }
    assert_eq!(folder.names(""), ["a1", "in"]);
}

#[test]
fn rm_uses_the_trash_when_it_is_on() {
    let folder = Folder::new();
    let rm = |words: &str| folder.run(&format!("fs -D fs.trash.interval=60 -rm {words}"));
    let trashed = format!(".Trash/Current{}/in", folder.cwd());
    let moved = "Moved: 'file:$CWD/in/a' to trash at: file:$CWD/.Trash/Current$CWD/in/a\n";
    assert_eq!(rm("in/a"), (0, String::new(), moved.to_owned()));
    folder.write("in/a/now a directory", "");
    assert_eq!(rm("in/a/*").0, 0);
    assert_eq!(rm("-skipTrash in/b").1, "Deleted in/b\n");
    assert_eq!(folder.read(&format!("{trashed}/a")), "one\n");
    assert_eq!(folder.names(&trashed).len(), 2);
    assert_eq!(folder.path(".Trash").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert!(rm("-r $CWD").2.contains("as it contains the trash. Consider using -skipTrash"));
    assert_eq!(rm("-r .Trash").1, "Deleted .Trash\n");
    assert_eq!(folder.run("fs -D fs.trash.interval=1h -rm -r in").0, 1);
    assert_eq!(folder.ok("fs -rm -R -f -skipTrash nope in"), "Deleted in\n");
    assert!(folder.names("").is_empty());
}

#[test]
fn cat_ends_quietly_when_its_reader_leaves() {
    let folder = Folder::new();
    folder.write("big", vec![b'x'; 4 << 20]);
    for line in ["fs -cat big big", "fs -text big big"] {
        let mut command = folder.command(line);
        let mut cat = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        cat.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = cat.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn text_prints_sequence_files_as_hadoop_does() {
    let subset = concat!(env!("CARGO_MANIFEST_DIR"), "/../mr-io/tests/vectors");
    let vectors = PathBuf::from(std::env::var_os("MR_VECTORS").unwrap_or_else(|| subset.into()));
    let (folder, rows) = (Folder::new(), fs::read_to_string(vectors.join("seq.jsonl")).unwrap());
    assert!(rows.lines().count() > 3);
    for row in rows.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()) {
        let file = vectors.join(row["file"].as_str().unwrap());
        let output = folder.command("fs -text").arg(&file).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let classes = [&row["key_class"], &row["value_class"]];
        let Some(column) = classes.iter().position(|class| *class == "org.apache.hadoop.io.FloatWritable")
        else {
            assert_eq!(hex::encode(Sha256::digest(&output.stdout)), row["text_sha256"], "{file:?}");
            continue;
        };
        // The recording is from JDK 17, which prints some floats with a digit more than needed.
        let cells = |text: &str| -> Vec<_> {
            let cells = text.split_terminator(['\t', '\n']).enumerate();
            let float = |cell: &str| cell.parse::<f32>().unwrap().to_string();
            cells.map(|(at, cell)| if at % 2 == column { float(cell) } else { cell.to_owned() }).collect()
        };
        let recorded = fs::read_to_string(vectors.join(row["text_file"].as_str().unwrap())).unwrap();
        assert_eq!(cells(str::from_utf8(&output.stdout).unwrap()), cells(&recorded));
    }
}

#[test]
fn text_decompresses_and_names_a_damaged_file() {
    let folder = Folder::new();
    for codec in Codec::ALL {
        let mut writer = codec.writer(Vec::new());
        writer.write_all(b"SEQ,NAME\n").unwrap();
        let (name, packed) = (format!("part{}", codec.extension()), writer.finish().unwrap());
        folder.write(&name, &packed);
        assert_eq!(folder.ok(&format!("fs -text {name}")), "SEQ,NAME\n");
        folder.write(&format!("cut-{name}"), &packed[..packed.len() - 1]);
        let (code, _, err) = folder.run(&format!("fs -text cut-{name}"));
        assert!(code == 1 && err.starts_with(&format!("text: `cut-{name}': ")), "{err}");
    }
    folder.ok("fs -mv part.gz unnamed");
    folder.write("plain", "SEQ,NAME\n");
    assert_eq!(folder.ok("fs -text unnamed plain in/b"), "SEQ,NAME\nSEQ,NAME\ntwo");
}
