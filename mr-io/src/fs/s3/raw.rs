//! The requests that `object_store` can sign but has no call for: folder markers, and the list of uploads.

use std::io::{self, ErrorKind};

use http::Method;
use object_store::aws::AwsAuthorizer;
use object_store::client::{HttpClient, HttpConnector, HttpRequestBody, ReqwestConnector};
use object_store::path::Path as Key;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::sync::OnceCell;

use super::bucket::{Bucket, if_present, prefix};
use super::error::{convert, explain};

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

#[derive(Default)]
pub(super) struct Raw(OnceCell<HttpClient>);

impl Bucket {
    /// The empty object `folder/`, by which S3A and the consoles keep a folder that holds nothing.
    pub(super) async fn put_marker(&self, folder: &Key) -> io::Result<()> {
        self.request(Method::PUT, &prefix(folder), &[]).await.map(drop)
    }

    pub(super) async fn delete_marker(&self, folder: &Key) -> io::Result<()> {
        if_present(self.request(Method::DELETE, &prefix(folder), &[]).await).map(drop)
    }

    /// The keys and ids of the unfinished uploads in a folder, at any depth.
    pub(super) async fn list_uploads(&self, folder: &Key) -> io::Result<Vec<(String, String)>> {
        let (start, mut uploads, mut after) = (prefix(folder), Vec::new(), None::<(String, String)>);
        loop {
            let mut query = vec![("uploads", ""), ("prefix", &*start)];
            query.extend(
                after.iter().flat_map(|(key, id)| [("key-marker", &**key), ("upload-id-marker", &**id)]),
            );
            let answer = self.request(Method::GET, "", &query).await?;
            let page = roxmltree::Document::parse(&answer).map_err(io::Error::other)?;
            let text = |node: roxmltree::Node, name: &str| {
                let child = node.children().find(|child| child.has_tag_name(name));
                child.and_then(|child| child.text()).unwrap_or_default().to_owned()
            };
            let root = page.root_element();
            let listed = root.children().filter(|node| node.has_tag_name("Upload"));
            uploads.extend(
                listed
                    .map(|node| (text(node, "Key"), text(node, "UploadId")))
                    .filter(|(key, _)| key.starts_with(&start)),
            );
            let next = Some((text(root, "NextKeyMarker"), text(root, "NextUploadIdMarker")));
            if text(root, "IsTruncated") != "true" || next == after {
                return Ok(uploads);
            }
            after = next;
        }
    }

    async fn request(&self, method: Method, key: &str, query: &[(&str, &str)]) -> io::Result<String> {
        let pairs =
            query.iter().map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, IN_QUERY)));
        let query = pairs.collect::<Vec<_>>().join("&");
        let slash = if key.is_empty() { "" } else { "/" };
        let url = format!("{}{slash}{}?{query}", self.settings.url, utf8_percent_encode(key, IN_PATH));
        let mut pauses = self.pauses();
        loop {
            match self.send(method.clone(), url.trim_end_matches('?')).await {
                Err(error) if error.kind() == ErrorKind::Interrupted => {
                    let pause = pauses.next().ok_or_else(|| io::Error::other(error.to_string()))?;
                    tokio::time::sleep(pause).await;
                }
                result => return result,
            }
        }
    }

    /// A failure that may pass is `Interrupted`.
    async fn send(&self, method: Method, url: &str) -> io::Result<String> {
        let connect = async || ReqwestConnector::default().connect(&self.settings.client);
        let client = self.raw.0.get_or_try_init(connect).await.map_err(convert)?;
        let mut request = http::Request::builder().method(&method).uri(url);
        if method == Method::PUT {
            request = request.header(http::header::CONTENT_LENGTH, 0);
        }
        let mut request = request.body(HttpRequestBody::empty()).map_err(io::Error::other)?;
        if !self.settings.is_anonymous {
            let keys = self.store.credentials().get_credential().await.map_err(convert)?;
            let signer = AwsAuthorizer::new(&keys, "s3", &self.settings.region);
            signer
                .with_request_payer(self.settings.requester_pays)
                .try_authorize(&mut request, None)
                .map_err(convert)?;
        }
        let dropped =
            |error: object_store::client::HttpError| explain(ErrorKind::Interrupted, "", &error.to_string());
        let (head, body) = client.execute(request).await.map_err(dropped)?.into_parts();
        let body = String::from_utf8_lossy(&body.bytes().await.map_err(dropped)?).into_owned();
        let kind = match head.status.as_u16() {
            200..300 => return Ok(body),
            401 | 403 => ErrorKind::PermissionDenied,
            404 => ErrorKind::NotFound,
            408 | 429 | 500 | 502.. => ErrorKind::Interrupted,
            _ => ErrorKind::Other,
        };
        Err(explain(kind, &body, &head.status.to_string()))
    }
}
