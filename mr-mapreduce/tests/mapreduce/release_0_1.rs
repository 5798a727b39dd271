//! What users wrote for release 0.1.1, and stored with it, still works. Never change `tests/release_0_1`.
//!
//! `readme.rs` and `tutorial.rs` are the Rust blocks of its manual. It made `keys.seq` by sorting `keys.rs`'s keys,
//! each with its partition hash as the value, and `jobs` by running a Streaming job that fails.

use mr_mapreduce::State;
use mr_mapreduce::history::History;
use mr_mapreduce::io::sequence_file::Reader;
use mr_mapreduce::prelude::*;

use crate::sandbox::Sandbox;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/release_0_1");

/// Runs a driver on one input file, and gives its one output file.
fn output(drive: fn(Configuration, &[String]) -> Result<()>, conf: Configuration, input: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("a", input);
    drive(conf, &["in", "out"].map(|name| sandbox.path(name).display().to_string())).unwrap();
    String::from_utf8(sandbox.parts().concat()).unwrap()
}

#[expect(dead_code, reason = "its main is only compiled")]
mod readme {
    include!("../release_0_1/readme.rs");

    #[test]
    fn counts_words() {
        assert_eq!(super::output(drive, Configuration::new(), "to be or\nto be\n"), "be\t2\nor\t1\nto\t2\n");
    }
}

#[expect(dead_code, reason = "its main is only compiled")]
mod tutorial {
    include!("../release_0_1/tutorial.rs");

    /// The tutorial's own test expects its side file in the current folder.
    fn add_cache_file(conf: &mut Configuration, name: &str) {
        mr_mapreduce::add_cache_file(conf, format!("{}/{name}", super::FOLDER));
    }

    #[test]
    fn finds_monthly_means() {
        let mut conf = Configuration::new();
        add_cache_file(&mut conf, "stations.txt");
        let readings = "OSL1 2026-10-01 7.5\nOSL1 2026-02-01 -3\nOSL2 2026-02-09 -4\nLIM1 2026-01-06 n/a\n";
        assert_eq!(super::output(drive, conf, readings), "Oslo\t2\t-3.5\nOslo\t10\t7.5\n");
    }
}

include!("../release_0_1/keys.rs");

#[test]
fn records_keep_their_bytes_order_and_hash() -> Result<()> {
    let mut wanted = keys();
    wanted.sort_by_cached_key(|key| key.sort_key(&mut Vec::new()).unwrap().to_vec());
    let path = format!("{FOLDER}/keys.seq");
    let (mut typed, mut raw) = (Reader::open(&path)?, Reader::open(&path)?);
    assert_eq!(typed.header().key_class, Key::java_class());
    let (mut key, mut hash) = Default::default();
    for wanted in wanted {
        assert!(typed.next::<Key, IntWritable>(&mut key, &mut hash)?);
        assert_eq!((&key, hash.0), (&wanted, wanted.hash_code()));
        assert_eq!(raw.next_raw()?.unwrap().0, mr_mapreduce::io::record::to_bytes(&wanted)?);
    }
    assert!(raw.next_raw()?.is_none());
    Ok(())
}

#[test]
fn the_record_of_a_failed_job_opens() -> Result<()> {
    let listing = History::at(format!("{FOLDER}/jobs")).list()?;
    let [job] = &listing.jobs[..] else { panic!("{listing:?}") };
    assert_eq!((job.status.name.as_str(), job.status.state), ("doomed", State::Failed));
    assert_eq!(job.counters.value(TaskCounter::MapInputRecords), 2);
    assert_eq!(job.reduces.failures.len(), 2);
    assert!(job.reduces.failures[0].message.contains("`false`"), "{:?}", job.reduces.failures);
    assert!(
        job.settings
            .iter()
            .any(|setting| setting.key == "mapreduce.reduce.maxattempts" && setting.value == "2")
    );
    Ok(())
}
