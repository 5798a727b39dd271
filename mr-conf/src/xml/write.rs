//! Writing settings as XML.

use std::collections::BTreeSet;
use std::io::Write;

use crate::{Configuration, Error, Result};

impl Configuration {
    /// The settings as a Hadoop XML resource: unexpanded, in key order, with their `final` marks.
    ///
    /// XML cannot hold control characters other than tab and line breaks, so those are an error.
    ///
    /// ```
    /// let conf = mr_conf::Configuration::from_iter([("filter", "a<b")]);
    /// assert!(conf.to_xml()?.contains("<property><name>filter</name><value>a&lt;b</value></property>"));
    /// # Ok::<(), mr_conf::Error>(())
    /// ```
    pub fn to_xml(&self) -> Result<String> {
        let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<configuration>\n");
        let keys: BTreeSet<_> = self.state.entries.keys().chain(&self.state.finals).collect();
        for key in keys {
            push_property(&mut xml, key, self.get_raw(key), self.is_final(key))
                .map_err(|c| self.reject(key, format!("XML cannot hold the character {c:?}")))?;
        }
        xml.push_str("</configuration>\n");
        Ok(xml)
    }

    /// Writes [`to_xml`](Self::to_xml) to `out` and flushes it.
    pub fn write_xml(&self, mut out: impl Write) -> Result<()> {
        let written = out.write_all(self.to_xml()?.as_bytes()).and_then(|()| out.flush());
        written.map_err(|error| Error::at("cannot write the settings", error))
    }
}

/// Appends a `<property>`, or gives the character that cannot be written.
fn push_property(xml: &mut String, key: &str, value: Option<&str>, is_final: bool) -> Result<(), char> {
    let fields = [("name", Some(key)), ("value", value), ("final", is_final.then_some("true"))];
    xml.push_str("  <property");
    // An empty element reads as absent. Only an attribute can say "empty".
    for (field, _) in fields.iter().filter(|(_, text)| *text == Some("")) {
        xml.extend([" ", field, "=\"\""]);
    }
    xml.push('>');
    for (field, text) in fields {
        let Some(text) = text else { continue };
        xml.extend(["<", field, ">"]);
        push_escaped(xml, text)?;
        xml.extend(["</", field, ">"]);
    }
    xml.push_str("</property>\n");
    Ok(())
}

fn push_escaped(xml: &mut String, text: &str) -> Result<(), char> {
    for c in text.chars() {
        match c {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            // A literal one would be read as a line feed.
            '\r' => xml.push_str("&#13;"),
            '\t' | '\n' | ' '..='\u{fffd}' | '\u{10000}'.. => xml.push(c),
            _ => return Err(c),
        }
    }
    Ok(())
}
