//! Layering XML resources onto a configuration.

use std::env;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::configuration::canonical;
use crate::xml::{self, Property};
use crate::{Configuration, Error, Result, Source};

/// The files of a Hadoop configuration folder that clients read, in order.
const SITE_FILES: [&str; 4] = ["core-site.xml", "hdfs-site.xml", "mapred-site.xml", "yarn-site.xml"];

/// A resource that was added, kept for [`Configuration::reload`].
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Resource {
    File { path: PathBuf, optional: bool },
    Memory { name: String, xml: Vec<u8> },
}

impl Configuration {
    /// The settings in the folder that `HADOOP_CONF_DIR` names, or none if that is unset or empty.
    pub fn from_env() -> Result<Self> {
        match env::var_os("HADOOP_CONF_DIR").filter(|dir| !dir.is_empty()) {
            Some(dir) => Self::from_dir(dir).map_err(|error| Error::at("HADOOP_CONF_DIR", error)),
            None => Ok(Self::new()),
        }
    }

    /// The settings in whichever of `core-site.xml`, `hdfs-site.xml`, `mapred-site.xml` and
    /// `yarn-site.xml` the folder holds, in that order.
    pub fn from_dir(dir: impl AsRef<Path>) -> Result<Self> {
        let dir = dir.as_ref();
        if !dir.metadata().map_err(|error| Error::at(dir.display(), error))?.is_dir() {
            return Err(Error::at(dir.display(), "not a folder"));
        }
        let mut conf = Self::new();
        SITE_FILES.iter().try_for_each(|name| conf.add_optional_resource(dir.join(name)))?;
        Ok(conf)
    }

    /// Reads an XML file over the earlier resources. On an error nothing changes.
    pub fn add_resource(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.add(Resource::File { path: path.as_ref().to_owned(), optional: false })
    }

    /// Like [`add_resource`](Self::add_resource), but a file that does not exist adds nothing.
    pub fn add_optional_resource(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.add(Resource::File { path: path.as_ref().to_owned(), optional: true })
    }

    /// Reads XML held in memory as if it were the file `name`.
    ///
    /// ```
    /// let mut conf = mr_conf::Configuration::new();
    /// conf.add_xml("site", r#"<configuration><property name="a" value="1" final="true"/></configuration>"#)?;
    /// conf.add_xml("job", r#"<configuration><property name="a" value="2"/></configuration>"#)?;
    /// assert_eq!(conf.get_raw("a"), Some("1"));
    /// assert_eq!(conf.source("a").unwrap().to_string(), "site:1");
    /// # Ok::<(), mr_conf::Error>(())
    /// ```
    pub fn add_xml(&mut self, name: &str, xml: impl AsRef<[u8]>) -> Result<()> {
        self.add(Resource::Memory { name: name.to_owned(), xml: xml.as_ref().to_owned() })
    }

    /// Reads every resource again, keeping the values that were set. On an error nothing changes.
    pub fn reload(&mut self) -> Result<()> {
        let mut fresh = Self::new();
        fresh.state_mut().entries = self.state.entries.clone();
        fresh.state_mut().entries.retain(|_, entry| !matches!(entry.source, Source::Resource { .. }));
        self.state.resources.iter().try_for_each(|resource| fresh.add(resource.clone()))?;
        *self = fresh;
        Ok(())
    }

    fn add(&mut self, resource: Resource) -> Result<()> {
        let properties = match &resource {
            Resource::File { path, optional: true } if xml::is_absent(path) => Vec::new(),
            Resource::File { path, .. } => xml::read_file(path)?,
            Resource::Memory { name, xml } => xml::read_bytes(Path::new(name), xml)?,
        };
        properties.into_iter().for_each(|property| self.layer(property));
        self.state_mut().resources.push(resource);
        Ok(())
    }

    fn layer(&mut self, Property { name, value, is_final, source }: Property) {
        let is_open =
            !self.is_final(&name) && matches!(self.source(&name), None | Some(Source::Resource { .. }));
        if is_open && let Some(value) = value {
            self.set_from(&name, value, source);
        }
        if is_final {
            self.state_mut().finals.insert(canonical(&name).to_owned());
        }
    }
}
