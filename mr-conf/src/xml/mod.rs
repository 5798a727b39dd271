//! Hadoop's XML format for settings.
//!
//! ```xml
//! <configuration xmlns:xi="http://www.w3.org/2001/XInclude">
//!   <property><name>a</name><value>1</value><final>true</final></property>
//!   <property name="b" value="2"/>
//!   <xi:include href="more.xml"><xi:fallback/></xi:include>
//! </configuration>
//! ```
//!
//! As in Hadoop, namespaces and all other elements are ignored.

mod decode;
mod entities;
mod read;
mod write;

pub(crate) use read::{Property, is_absent, read_bytes, read_file};
