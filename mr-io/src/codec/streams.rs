//! Decoding of the formats that mark their own end: zlib, gzip, bzip2 and zstd.

use std::io::{self, BufRead, Read};

use zstd::stream::raw::{DParameter, Operation};

use super::Codec;
use super::input::Input;

/// Decodes streams that follow one another.
pub(super) struct StreamDecoder {
    engine: Engine,
    place: Place,
    /// Whether zeros may follow a stream, as they do in a gzip file that was written in whole tape or disk blocks.
    allows_padding: bool,
}

#[derive(PartialEq)]
enum Place {
    Start,
    Inside,
    End,
}

enum Engine {
    Flate(flate2::Decompress),
    Bzip2(bzip2::Decompress),
    Zstd(zstd::stream::raw::Decoder<'static>),
}

struct Step {
    read: usize,
    written: usize,
    /// Whether the stream ended, or what is wrong with it.
    ended: Result<bool, String>,
}

impl StreamDecoder {
    pub(super) fn new(codec: Codec) -> io::Result<Self> {
        let engine = match codec {
            Codec::Gzip => Engine::Flate(flate2::Decompress::new_gzip(15)),
            Codec::Bzip2 => Engine::Bzip2(bzip2::Decompress::new(false)),
            Codec::Zstd => {
                let mut decoder = zstd::stream::raw::Decoder::new()?;
                // The largest window of `zstd --long`. Only the part that a file fills takes memory.
                decoder.set_parameter(DParameter::WindowLogMax(if usize::BITS < 64 { 30 } else { 31 }))?;
                Engine::Zstd(decoder)
            }
            _ => Engine::Flate(flate2::Decompress::new(true)),
        };
        Ok(Self { engine, place: Place::Start, allows_padding: codec == Codec::Gzip })
    }

    /// Forgets a stream that was left unfinished.
    pub(super) fn abandon(&mut self) {
        self.place = Place::End;
        self.allows_padding = false;
    }

    /// Fills some of `out`, which is not empty. Returns 0 once the input ends between streams.
    pub(super) fn read(&mut self, input: &mut Input<impl BufRead>, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let packed = input.peek()?;
            let exhausted = packed.is_empty();
            if exhausted && self.place != Place::Inside {
                return Ok(0);
            }
            if self.place == Place::End {
                if self.allows_padding && packed[0] == 0 {
                    return skip_padding(input).map(|()| 0);
                }
                self.engine.restart()?;
            }
            self.place = Place::Inside;
            let Step { read, written, ended } = self.engine.step(packed, out);
            input.consume(read);
            if ended.map_err(|cause| input.damaged(cause))? {
                self.place = Place::End;
            } else if read == 0 && written == 0 {
                return Err(if exhausted {
                    input.truncated()
                } else {
                    input.damaged("it cannot be decoded")
                });
            }
            if written > 0 {
                return Ok(written);
            }
        }
    }
}

/// Zeros in front of more data are a hole, not padding.
fn skip_padding(input: &mut Input<impl BufRead>) -> io::Result<()> {
    loop {
        let bytes = input.peek()?;
        match bytes.len() {
            0 => return Ok(()),
            length if bytes.iter().all(|&byte| byte == 0) => input.consume(length),
            _ => return Err(input.damaged("zeros stand where a stream should start")),
        }
    }
}

impl Engine {
    fn restart(&mut self) -> io::Result<()> {
        match self {
            Self::Flate(engine) => engine.reset(true),
            Self::Bzip2(engine) => *engine = bzip2::Decompress::new(false),
            Self::Zstd(engine) => engine.reinit()?,
        }
        Ok(())
    }

    fn step(&mut self, packed: &[u8], out: &mut [u8]) -> Step {
        let between = |before: (u64, u64), after: (u64, u64), ended| Step {
            read: (after.0 - before.0) as usize,
            written: (after.1 - before.1) as usize,
            ended,
        };
        match self {
            Self::Flate(engine) => {
                let before = (engine.total_in(), engine.total_out());
                let status = engine.decompress(packed, out, flate2::FlushDecompress::None);
                let ended = status.map(|status| status == flate2::Status::StreamEnd);
                let ended = ended.map_err(|error| error.message().unwrap_or("invalid stream").to_owned());
                between(before, (engine.total_in(), engine.total_out()), ended)
            }
            Self::Bzip2(engine) => {
                let before = (engine.total_in(), engine.total_out());
                let ended = engine.decompress(packed, out).map(|status| status == bzip2::Status::StreamEnd);
                let ended = ended.map_err(|error| bzip2_cause(error).to_owned());
                between(before, (engine.total_in(), engine.total_out()), ended)
            }
            Self::Zstd(engine) => match engine.run_on_buffers(packed, out) {
                Ok(status) => Step {
                    read: status.bytes_read,
                    written: status.bytes_written,
                    ended: Ok(status.remaining == 0),
                },
                Err(error) => Step { read: 0, written: 0, ended: Err(error.to_string()) },
            },
        }
    }
}

pub(super) fn bzip2_cause(error: bzip2::Error) -> &'static str {
    match error {
        bzip2::Error::DataMagic => "no stream header",
        _ => "a block is corrupt",
    }
}

pub(super) struct StreamReader<R> {
    decoder: StreamDecoder,
    input: Input<R>,
}

impl<R> StreamReader<R> {
    pub(super) fn new(decoder: StreamDecoder, input: Input<R>) -> Self {
        Self { decoder, input }
    }
}

impl<R: BufRead> Read for StreamReader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if out.is_empty() { Ok(0) } else { self.decoder.read(&mut self.input, out) }
    }
}
