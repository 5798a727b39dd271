//! Jobs written with little typing: closures, shared side data and unnamed outputs.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use mr_mapreduce::prelude::*;

use crate::sandbox::Sandbox;

#[test]
fn group_by_key_brings_a_group_to_one_call_in_order() -> Result<()> {
    let sandbox = Sandbox::new();
    sandbox.write("visits", (0..40).map(|n| format!("user{}\t{}\n", n % 4, 39 - n)).collect::<String>());
    let mut by_user = MultipleOutputs::<Text, NullWritable>::unnamed(TextOutputFormat);
    Job::builder(&sandbox.conf, "days")
        .input(KeyValueTextInputFormat)
        .map::<(Text, u8), u8>(|user, day, cx| {
            let day: u8 = day.to_str()?.parse()?;
            cx.write((user.clone(), day), day)
        })
        .group_by_key(|key| key.0.clone())
        .reducers(3)
        .reduce::<Text, String>(move |(user, _), days, cx| {
            assert!(by_user.write(cx, user, ()).is_err());
            by_user.write_to(cx, "users/all", user, ())?;
            cx.write(user, format!("{:?}", days.to_vec()?))
        })
        .output(TextOutputFormat)
        .build()?
        .wait_for_completion(false)?;
    let output = String::from_utf8(sandbox.parts().concat())?;
    assert_eq!(output.lines().count(), 4);
    assert!(output.contains("user3\t[0, 4, 8, 12, 16, 20, 24, 28, 32, 36]\n"), "{output}");
    assert_eq!(std::fs::read_dir(sandbox.path("out/users"))?.count(), 3);
    Ok(())
}

#[test]
fn side_data_is_loaded_once_for_each_run_of_a_job() -> Result<()> {
    let mut sandbox = Sandbox::new();
    (0..6).for_each(|file| sandbox.write(&file.to_string(), "a b\n"));
    let (side_file, loads) = (sandbox.path("a, the weight"), Arc::new(AtomicUsize::new(0)));
    add_cache_file(&mut sandbox.conf, &side_file);
    let counted = Arc::clone(&loads);
    let mut weight = SideData::new("a, the weight", move |path| {
        counted.fetch_add(1, Relaxed);
        Ok(std::fs::read_to_string(path)?.parse::<i64>()?)
    });
    let weigh = map_fn(move |word: &Text, one: &i64, cx: &mut Context<Text, i64>| {
        cx.write(word, one * weight.get(cx)?)
    });
    let job = Job::builder(&sandbox.conf, "weigh")
        .input(TextInputFormat)
        .mapper(ChainMapper::new(TokenCounter::of(), weigh))
        .partition_by(|word, _, partitions| word.len() % partitions)
        .reducer(Sum)
        .output(TextOutputFormat)
        .build()?;
    for run in 1..=2 {
        std::fs::write(&side_file, run.to_string())?;
        job.wait_for_completion(false)?;
        assert_eq!(sandbox.parts(), [format!("a\t{0}\nb\t{0}\n", 6 * run).into_bytes()]);
        assert_eq!(loads.load(Relaxed), run);
        std::fs::remove_dir_all(sandbox.path("out"))?;
    }
    Ok(())
}
