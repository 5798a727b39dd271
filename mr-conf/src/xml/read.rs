//! Reading the properties of a resource and of the files it includes.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use roxmltree::{Document, Node, ParsingOptions};

use super::decode::decode;
use super::entities::expansion_bound;
use crate::parse::local_path;
use crate::{Error, Result, Source};

// Each limit covers a resource together with everything it includes.
const MAX_MEGABYTES: usize = 64;
const MAX_INCLUDES: usize = 1000;
const MAX_DEPTH: usize = 100;
/// In one file. The parser's tree takes about 80 bytes for each.
const MAX_NODES: u32 = 2_000_000;

/// One `<property>` element.
pub(crate) struct Property {
    pub(crate) name: String,
    pub(crate) value: Option<String>,
    pub(crate) is_final: bool,
    pub(crate) source: Source,
}

/// The properties of a file, in document order.
pub(crate) fn read_file(path: &Path) -> Result<Vec<Property>> {
    let mut reader = Reader::default();
    reader.file(path, 0)?;
    Ok(reader.properties)
}

/// The properties of `bytes`, as if they were the file at `path`.
pub(crate) fn read_bytes(path: &Path, bytes: &[u8]) -> Result<Vec<Property>> {
    let mut reader = Reader::default();
    reader.document(path, bytes, 0)?;
    Ok(reader.properties)
}

/// Whether `path` is known not to exist. A file we may not look at is an error to report, not absent.
pub(crate) fn is_absent(path: &Path) -> bool {
    matches!(path.try_exists(), Ok(false))
}

#[derive(Default)]
struct Reader {
    properties: Vec<Property>,
    bytes: usize,
    includes: usize,
}

impl Reader {
    fn file(&mut self, path: &Path, depth: usize) -> Result<()> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take((MAX_MEGABYTES << 20) as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::at(path.display(), error))?;
        self.document(path, &bytes, depth)
    }

    fn document(&mut self, path: &Path, bytes: &[u8], depth: usize) -> Result<()> {
        let fail = |problem| Error::at(path.display(), problem);
        if !self.admit(bytes.len()) {
            return Err(fail(format!("more than the limit of {MAX_MEGABYTES} MB of XML")));
        }
        let text = decode(bytes).map_err(fail)?;
        if !self.admit(expansion_bound(&text)) {
            return Err(fail(format!("its entities are too many or could expand past {MAX_MEGABYTES} MB")));
        }
        // With no entity resolver, nothing outside the document is ever read.
        let options = ParsingOptions { allow_dtd: true, nodes_limit: MAX_NODES, entity_resolver: None };
        let document = Document::parse_with_options(&text, options).map_err(|error| fail(explain(&error)))?;
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        self.children(&Origin { path, line_ends }, document.root(), depth)
    }

    fn admit(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        self.bytes <= MAX_MEGABYTES << 20
    }

    fn children(&mut self, origin: &Origin, parent: Node, depth: usize) -> Result<()> {
        for element in parent.children().filter(Node::is_element) {
            if depth >= MAX_DEPTH {
                let problem =
                    format!("elements and includes nest over {MAX_DEPTH} deep, or include each other");
                return Err(Error::at(origin.of(element), problem));
            }
            match element.tag_name().name() {
                "property" => self.properties.extend(property(element, origin.of(element))?),
                "include" => self.include(origin, element, depth + 1)?,
                other if ["name", "value"].iter().all(|part| named(element, part).next().is_some()) => {
                    return Err(Error::at(origin.of(element), format!("<{other}> should be <property>")));
                }
                _ => self.children(origin, element, depth + 1)?,
            }
        }
        Ok(())
    }

    fn include(&mut self, origin: &Origin, element: Node, depth: usize) -> Result<()> {
        let fail = |problem: String| Error::at(origin.of(element), problem);
        self.includes += 1;
        if self.includes > MAX_INCLUDES {
            return Err(fail(format!("more than the limit of {MAX_INCLUDES} includes")));
        }
        let href = element.attribute("href").ok_or_else(|| fail("the include has no href".into()))?;
        let Some(target) = local_path(href) else {
            return Err(fail(format!("cannot include {href}: only local files can be included")));
        };
        let target = origin.path.parent().unwrap_or(origin.path).join(target);
        if !is_absent(&target) {
            return self.file(&target, depth);
        }
        match named(element, "fallback").next() {
            Some(fallback) => self.children(origin, fallback, depth),
            None => Err(fail(format!("the included file {} does not exist", target.display()))),
        }
    }
}

/// The file being read.
struct Origin<'a> {
    path: &'a Path,
    line_ends: Vec<usize>,
}

impl Origin<'_> {
    fn of(&self, node: Node) -> Source {
        let line = self.line_ends.partition_point(|&end| end < node.range().start) + 1;
        Source::Resource { name: self.path.display().to_string(), line }
    }
}

/// Reads a `<property>`. One without a name is ignored, unless a misspelt element may be the reason.
fn property(element: Node, source: Source) -> Result<Option<Property>> {
    const PARTS: [&str; 6] = ["name", "value", "final", "description", "source", "tag"];
    // The last child that has any text wins over the attribute.
    let field = |name| {
        let from_child = named(element, name).map(text).filter(|text| !text.is_empty()).last();
        from_child.or_else(|| element.attribute(name).map(str::to_owned))
    };
    let is_final = field("final").is_some_and(|text| text == "true");
    let (name, value) = (field("name"), field("value"));
    let mut parts = element.children().filter(Node::is_element).map(|child| child.tag_name().name());
    if let Some(unknown) = parts.find(|part| !PARTS.contains(part))
        && (name.is_none() || value.is_none())
    {
        let missing = if name.is_none() { "name" } else { "value" };
        return Err(Error::at(source, format!("the property has <{unknown}> but no <{missing}>")));
    }
    Ok(name.map(|name| Property { name, value, is_final, source }))
}

fn named<'a, 'input>(parent: Node<'a, 'input>, name: &str) -> impl Iterator<Item = Node<'a, 'input>> {
    parent.children().filter(move |child| child.tag_name().name() == name)
}

fn text(element: Node) -> String {
    element.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
}

fn explain(error: &roxmltree::Error) -> String {
    use roxmltree::Error::{MalformedEntityReference, NodesLimitReached, UnknownEntityReference};
    match error {
        NodesLimitReached => format!("more than the limit of {MAX_NODES} XML nodes"),
        UnknownEntityReference(..) => format!("bad XML: {error} (external entities are never read)"),
        MalformedEntityReference(_) => format!("bad XML: {error} (write & as &amp;)"),
        _ => format!("bad XML: {error}"),
    }
}
