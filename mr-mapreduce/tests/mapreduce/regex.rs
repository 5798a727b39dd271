//! `RegexMapper` against what Java's `Matcher.find` gives.

use mr_mapreduce::prelude::*;
use mr_mapreduce::testing::Driver;

use crate::sandbox::Sandbox;

/// The matches, each followed by `|`.
fn matches(pattern: &str, group: usize, line: &[u8]) -> Result<Vec<u8>> {
    let mut sandbox = Sandbox::new();
    sandbox.write("line", line);
    sandbox.conf.set("mapreduce.output.textoutputformat.separator", "|");
    let stages =
        Job::builder(&sandbox.conf, "grep").input(TextInputFormat).mapper(RegexMapper::new(pattern, group)?);
    stages.map_only(TextOutputFormat).build()?.wait_for_completion(false)?;
    Ok(bstr::ByteSlice::replace(&sandbox.parts()[0][..], "|1\n", "|"))
}

#[test]
fn patterns_mean_what_they_do_in_java() -> Result<()> {
    for (pattern, group, line, expected) in [
        (r"\w+", 0, "naïve_1 ٣", "na|ve_1|"),
        (r"(?U)\w+", 0, "naïve_1 ٣", "naïve_1|٣|"),
        (r"[\d\s]+|[^\W\d]", 0, "1 2\u{a0}x", "1 2|x|"),
        (r"a*", 0, "baaaé", "|aaa|||"),
        (r"\B", 0, "é", "||"),
        (r"^.|.$", 0, "éxü", "é|ü|"),
        (r"(a)|(b)", 2, "abab", "b|b|"),
        (r"(?i)é|K[x-z]", 0, "Éé kY \u{212a}y", "é|kY|"),
        (r"(?iu)é", 0, "Éé", "É|é|"),
        (r"(a(?i)b)c", 0, "aBc aBC", "aBc|"),
        (r"(?i)[^a]", 0, "aAb", "b|"),
        (r"\Qa.b\E+|\Q[", 0, "a.bb axb [", "a.bb|[|"),
        (r"\<\w\>}]", 0, "a <b>}]", "<b>}]|"),
        (r"[]a-][a-z&&[^aeiou]][~~+--]", 0, "]b, -e, ax~", "]b,|ax~|"),
        (r"\p{Alpha}+\p{Punct}", 0, "éab$", "ab$|"),
        (r"\p{IsAlphabetic}\p{Lu}\pN\p{IsGreek}\P{L}", 0, "éÉ1β!", "éÉ1β!|"),
        (r"\p{javaLowerCase}\p{javaUpperCase}\p{javaDigit}\p{javaWhitespace}", 0, "éÉ1 ", "éÉ1 |"),
        (r"\0101\x42\u0043\x{44}\cI\uD83D\uDE00\h", 0, "ABCD\t😀\u{a0}", "ABCD\t😀\u{a0}|"),
        ("(?x) a {2} # two\n [b c]", 0, "aa aac", "aac|"),
        (r"a+?|b{2,}", 0, "aabbb", "a|a|bbb|"),
        (r"[a&&][&&b]", 0, "ab", "ab|"),
        (r"a*+a", 0, "aaa", ""),
        (r"(?<=\$)\d+\b(?!%)", 0, "$12 $3% $4x 5", "12|"),
        (r"\b(\w+) \1\b", 1, "the the theme is is", "the|is|"),
        (r"(?i)(?<x>a)\k<x>\11", 0, "aAa1", "aAa1|"),
        (r"(?=.)", 0, "éx", "||"),
    ] {
        let found = matches(pattern, group, line.as_bytes())?;
        assert_eq!(String::from_utf8(found)?, expected, "{pattern}");
    }
    Ok(())
}

#[test]
fn anchors_know_javas_line_ends() -> Result<()> {
    for (pattern, value, expected) in [
        (r"\w$", "a\nb\n", "b|"),
        (r"\w\Z", "a\r\n", "a|"),
        (r"\w$", "a\u{2028}", "a|"),
        (r"\w\z", "a\n", ""),
        (r"\w$", "a\n\n", ""),
        (r"(?d)\w$", "a\r", ""),
        (r"(?s).$", "a\r\n", "a|\n|"),
        (r"(?m)^\w+$", "a\r\nb\rc\u{85}d", "a|b|c|d|"),
        (r"(?md)^\w", "a\rb\nc", "a|c|"),
        (r"(?m)^", "a\r\nb\n", "||"),
        (r"(?m)^", "", ""),
        (r"(\w)\1$", "aa\n", "aa|"),
        (r"(?:)+a$", "a\n", "a|"),
        (r"^?a$?", "aa\n", "a|a|"),
    ] {
        let driver = Driver::<LongWritable, Text, _, _>::mapper(RegexMapper::new(pattern, 0)?);
        let found = driver.input([(0, value)]).run()?.text().replace("\t1\n", "|");
        assert_eq!(found, expected, "{pattern} in {value:?}");
    }
    Ok(())
}

#[test]
fn bytes_that_are_not_utf8_match_and_pass_unchanged() -> Result<()> {
    assert_eq!(matches(r"c\S+|[^\x00-\x7f]", 0, b"\xff caf\xe9s \xe2\x82 x")?, b"\xff|caf\xe9s|\xe2\x82|");
    Ok(())
}

#[test]
fn bad_patterns_are_refused_with_their_cause() {
    let deep = "(".repeat(10_000);
    for (pattern, cause) in [
        ("(a", "not closed"),
        ("a)", "closes no group"),
        ("[a", "not closed"),
        ("*a", "nothing to repeat"),
        ("a{x}", "not a repetition"),
        ("[z-a]", "no valid end"),
        ("a\\", "ends too soon"),
        (r"\y", "not supported"),
        (r"\p{InGreek}", "blocks"),
        (r"\p{Nonsense}", "property not found"),
        (r"\ud800", "not a character"),
        ("(a{1000}){1000}", "size limit"),
        ("(?=a)+", "`: Target of repeat"),
        (&deep, "too deeply"),
    ] {
        let error = format!("{:#}", RegexMapper::new(pattern, 0).unwrap_err());
        assert!(error.contains(cause), "{pattern}: {error}");
    }
    assert!(RegexMapper::new("(a)", 2).unwrap_err().to_string().contains("has no group 2"));
}
