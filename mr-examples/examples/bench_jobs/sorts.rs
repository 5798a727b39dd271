//! Jobs whose work is the sort.

use mr_mapreduce::io::java::{parse_int, print_long};
use mr_mapreduce::prelude::*;

pub(crate) fn lines(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "sort")
        .input(KeyValueTextInputFormat)
        .mapper(Identity)
        .output(TextOutputFormat)
        .build()
}

pub(crate) fn shortest_first(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "comparator")
        .input(KeyValueTextInputFormat)
        .mapper(Identity)
        .sort_by(|a, b| a.len().cmp(&b.len()).then_with(|| a.cmp(b)))
        .output(TextOutputFormat)
        .build()
}

pub(crate) fn shortest_first_by_key(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "sort by key")
        .input(KeyValueTextInputFormat)
        .mapper(Identity)
        .sort_by_key(|key| (key.len(), key.clone()))
        .output(TextOutputFormat)
        .build()
}

pub(crate) fn sequence_files(conf: &Configuration) -> Result<Job> {
    let input = SequenceFileInputFormat::<Text, Text>::new();
    Job::builder(conf, "sort").input(input).mapper(Identity).output(SequenceFileOutputFormat).build()
}

pub(crate) fn to_sequence_files(conf: &Configuration) -> Result<Job> {
    let lines = Job::builder(conf, "copy").input(KeyValueTextInputFormat).mapper(Identity);
    lines.map_only(SequenceFileOutputFormat).build()
}

type UserDay = (Text, i32);

/// A secondary sort of `user, day, amount` lines: each user with all their days, in order.
pub(crate) fn days_by_user(conf: &Configuration) -> Result<Job> {
    let mut key = UserDay::default();
    let parse = move |user: &Text, rest: &Text, cx: &mut Context<UserDay, IntWritable>| {
        key.0.set(user);
        key.1 = rest.fields(b'\t').next().and_then(parse_int).context("a line has no day")?;
        cx.write(&key, key.1)
    };
    let mut list = Vec::new();
    let listing =
        move |key: &UserDay, days: &mut Values<UserDay, IntWritable>, cx: &mut Context<Text, Text>| {
            list.clear();
            while let Some(day) = days.next()? {
                print_long(day.0.into(), &mut list);
                list.push(b',');
            }
            list.pop();
            cx.write(&key.0, &list)
        };
    Job::builder(conf, "secondary sort")
        .input(KeyValueTextInputFormat)
        .mapper(map_fn(parse))
        .partitioner(|key: &UserDay, _: &IntWritable, partitions: usize| hash_partition(&key.0, partitions))
        .group_by(|a, b| a.0.cmp(&b.0))
        .reducer(reduce_fn(listing))
        .output(TextOutputFormat)
        .build()
}
