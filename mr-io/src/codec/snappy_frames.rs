//! Files in Snappy's own framing, which share an extension with Hadoop's but not its layout.

use std::io::{self, BufRead, Read};

use snap::read::FrameDecoder;

use super::input::Input;

pub(super) fn reader(input: Input<impl BufRead>) -> impl Read {
    FrameReader(FrameDecoder::new(Frames { input, is_at_end: false, failure: None }))
}

struct FrameReader<R: BufRead>(FrameDecoder<Frames<R>>);

/// The library's input. It keeps what tells a cut and a failing disk from damage.
struct Frames<R> {
    input: Input<R>,
    is_at_end: bool,
    failure: Option<io::Error>,
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.input.peek().and_then(|mut bytes| bytes.read(out)).map_err(|error| {
            self.failure = Some(error);
            io::ErrorKind::Other
        })?;
        self.input.consume(count);
        self.is_at_end = count == 0 && !out.is_empty();
        Ok(count)
    }
}

impl<R: BufRead> Read for FrameReader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).map_err(|error| {
            let Frames { input, is_at_end, failure } = self.0.get_mut();
            failure
                .take()
                .unwrap_or_else(|| if *is_at_end { input.truncated() } else { input.damaged(error) })
        })
    }
}
