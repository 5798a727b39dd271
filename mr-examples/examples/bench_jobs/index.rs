//! Jobs over words.

use mr_mapreduce::io::java::{parse_int, print_long};
use mr_mapreduce::prelude::*;

/// Word count with no named stages.
pub(crate) fn count_words(conf: &Configuration) -> Result<Job> {
    let add = fold_fn::<Text, _>(|total: &mut LongWritable, count: &LongWritable| total.0 += count.0);
    Job::builder(conf, "closures")
        .input(TextInputFormat)
        .mapper(map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>| {
            line.words().try_for_each(|word| cx.write(word, 1))
        }))
        .combiner(add.clone())
        .reducer(add)
        .output(TextOutputFormat)
        .build()
}

/// Word count as Hadoop's tutorial has it: the combiner is an ordinary reducer.
pub(crate) fn count_with_own_reducer(conf: &Configuration) -> Result<Job> {
    fn add(
        word: &Text,
        counts: &mut Values<Text, LongWritable>,
        cx: &mut Context<Text, LongWritable>,
    ) -> Result<()> {
        cx.write(word, counts.map(|count| count.0).sum::<i64>())
    }

    let words = Job::builder(conf, "own reducer").input(TextInputFormat).mapper(TokenCounter);
    words.combiner(reduce_fn(add)).reducer(reduce_fn(add)).output(TextOutputFormat).build()
}

/// From lines of a document's number and its text, each word with the numbers of its documents.
pub(crate) fn invert(conf: &Configuration) -> Result<Job> {
    let postings = |number: &Text, text: &Text, cx: &mut Context<Text, IntWritable>| {
        let number = parse_int(number).context("a document has no number")?;
        text.words().try_for_each(|word| cx.write(word, number))
    };
    let mut list = Vec::new();
    let listing =
        move |word: &Text, numbers: &mut Values<Text, IntWritable>, cx: &mut Context<Text, Text>| {
            list.clear();
            // Values arrive in input order, so repeats are neighbours.
            let mut last = None;
            while let Some(number) = numbers.next()? {
                if last.replace(number.0) != Some(number.0) {
                    print_long(number.0.into(), &mut list);
                    list.push(b',');
                }
            }
            list.pop();
            cx.write(word, &list)
        };
    Job::builder(conf, "inverted index")
        .input(KeyValueTextInputFormat)
        .mapper(map_fn(postings))
        .reducer(reduce_fn(listing))
        .output(TextOutputFormat)
        .build()
}
