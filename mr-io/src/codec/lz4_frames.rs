//! Files from the `lz4` command, which share an extension with Hadoop's framing but not its layout.

use std::io::{self, BufRead, Read};

use lz4_flex::frame::FrameDecoder;

use super::input::Input;

const MAGIC: [u8; 4] = [0x04, 0x22, 0x4d, 0x18];
const END_MARK: [u8; 4] = [0; 4];

/// Whether a file that starts with `head` holds LZ4 frames.
pub(super) fn is_framed(head: &[u8]) -> bool {
    // In Hadoop's framing the fifth byte is the top of a chunk's length, and so never this large.
    matches!(*head, [a, b, c, d, flags, ..] if [a, b, c, d] == MAGIC && flags >= 0x40 || is_skippable([a, b, c, d]))
}

fn is_skippable(magic: [u8; 4]) -> bool {
    matches!(magic, [0x50..=0x5f, 0x2a, 0x4d, 0x18])
}

pub(super) struct FrameReader<R: BufRead> {
    decoder: FrameDecoder<Frame<R>>,
    inside: bool,
}

/// The input of one frame. The library takes the end of its input for the end of a frame, so
/// this keeps the real error aside and hands it one that it will pass on.
struct Frame<R> {
    magic: &'static [u8],
    input: Option<Input<R>>,
    failure: Option<io::Error>,
    /// The library returns no bytes for an empty block too, and only what it has read tells them apart.
    gave_end_mark: bool,
}

impl<R> Frame<R> {
    fn new(input: Option<Input<R>>) -> Self {
        Self { magic: &MAGIC, input, failure: None, gave_end_mark: false }
    }

    fn input(&mut self) -> &mut Input<R> {
        self.input.as_mut().expect("the input moves from each frame straight to the next")
    }
}

impl<R: BufRead> Read for Frame<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if !self.magic.is_empty() {
            return self.magic.read(out);
        }
        let mut filled = 0;
        let taken = self.input().take(out.len(), |bytes| {
            out[filled..filled + bytes.len()].copy_from_slice(bytes);
            filled += bytes.len();
        });
        self.gave_end_mark |= *out == END_MARK;
        self.failure = taken.err();
        if self.failure.is_some() { Err(io::ErrorKind::Other.into()) } else { Ok(filled) }
    }
}

impl<R: BufRead> FrameReader<R> {
    pub(super) fn new(input: Input<R>) -> Self {
        Self { decoder: FrameDecoder::new(Frame::new(Some(input))), inside: false }
    }

    /// Moves into the next frame that holds data, if there is one.
    fn enter_frame(&mut self) -> io::Result<bool> {
        let input = self.decoder.get_mut().input();
        loop {
            if input.peek()?.is_empty() {
                return Ok(false);
            }
            match input.word()? {
                MAGIC => break,
                magic if is_skippable(magic) => {
                    let length = u32::from_le_bytes(input.word()?);
                    input.take(length as usize, |_| ())?;
                }
                _ => return Err(input.damaged("no frame header")),
            }
        }
        // A decoder's buffers suit only the block size of its first frame.
        self.decoder = FrameDecoder::new(Frame::new(self.decoder.get_mut().input.take()));
        Ok(true)
    }
}

impl<R: BufRead> Read for FrameReader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while !out.is_empty() && (self.inside || self.enter_frame()?) {
            self.inside = true;
            self.decoder.get_mut().gave_end_mark = false;
            match self.decoder.read(out) {
                Ok(0) => self.inside = !self.decoder.get_ref().gave_end_mark,
                Ok(count) => return Ok(count),
                Err(error) => {
                    let frame = self.decoder.get_mut();
                    return Err(frame.failure.take().unwrap_or_else(|| frame.input().damaged(error)));
                }
            }
        }
        Ok(0)
    }
}
