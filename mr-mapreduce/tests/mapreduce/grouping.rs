//! Which records share a `reduce` call.

use mr_mapreduce::prelude::*;
use mr_mapreduce::testing::Driver;

#[test]
fn a_grouping_comparator_can_part_keys_that_sort_as_equal() {
    let stages = || Job::builder(&Configuration::new(), "ties").input(TextInputFormat).mapper(TokenCounter);
    let by_length = [
        stages().sort_by_key(|word: &Text| LongWritable(word.len() as i64)),
        stages().sort_by(|a: &Text, b: &Text| a.len().cmp(&b.len())),
    ];
    for stages in by_length {
        let job = stages.group_by(Text::cmp).reducer(Sum).output(TextOutputFormat).build().unwrap();
        let driver = Driver::<_, _, Text, LongWritable>::job(job).unwrap();
        assert_eq!(driver.lines("to to be not").run().unwrap().text(), "to\t2\nbe\t1\nnot\t1\n");
    }
}
