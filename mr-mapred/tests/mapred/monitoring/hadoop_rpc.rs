//! Enough of Hadoop's RPC and of protocol buffers to stand in for a server without Kerberos.
//!
//! ```text
//! connection = "hrpc" 9 0 0, frame...      frame = length, then messages that each follow their own length
//! ```

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;

/// A message, or the class and the text of an exception.
pub(super) type Reply = Result<Vec<u8>, (&'static str, &'static str)>;

/// Answers each call by its method's name and its request, until the test ends.
pub(super) fn serve(answer: impl Fn(&str, &[u8]) -> Reply + Send + Sync + 'static) -> SocketAddr {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for socket in listener.incoming() {
            let answer = Arc::clone(&answer);
            std::thread::spawn(move || converse(socket?, &*answer));
        }
    });
    address
}

fn converse(mut socket: TcpStream, answer: &dyn Fn(&str, &[u8]) -> Reply) -> std::io::Result<()> {
    socket.read_exact(&mut [0; 7])?;
    loop {
        let mut length = [0; 4];
        socket.read_exact(&mut length)?;
        let mut frame = vec![0; u32::from_be_bytes(length) as usize];
        socket.read_exact(&mut frame)?;
        let mut rest = frame.as_slice();
        // The call's number is in zigzag form, so it is odd in the frame that only introduces the user.
        let call = take_varint(&mut field(take_delimited(&mut rest), 3));
        if call % 2 == 1 {
            continue;
        }
        let method = str::from_utf8(field(take_delimited(&mut rest), 1)).unwrap();
        let reply = match answer(method, take_delimited(&mut rest)) {
            Ok(message) => {
                [delimited(&[number(1, call / 2), number(2, 0)].concat()), delimited(&message)].concat()
            }
            Err((class, text)) => {
                delimited(&[number(1, call / 2), number(2, 1), bytes(4, class), bytes(5, text)].concat())
            }
        };
        socket.write_all(&[&(reply.len() as u32).to_be_bytes()[..], &reply].concat())?;
    }
}

pub(super) fn number(tag: u64, value: u64) -> Vec<u8> {
    [varint(tag << 3), varint(value)].concat()
}

pub(super) fn float(tag: u64, value: f32) -> Vec<u8> {
    [varint(tag << 3 | 5), value.to_le_bytes().into()].concat()
}

pub(super) fn bytes(tag: u64, value: impl AsRef<[u8]>) -> Vec<u8> {
    [varint(tag << 3 | 2), delimited(value.as_ref())].concat()
}

/// The contents of a field that has a length, or the message from a number on.
pub(super) fn field(mut message: &[u8], tag: u64) -> &[u8] {
    loop {
        let key = take_varint(&mut message);
        let value = if key & 7 == 2 { take_delimited(&mut message) } else { message };
        if key >> 3 == tag {
            return value;
        } else if key & 7 == 0 {
            take_varint(&mut message);
        }
    }
}

fn delimited(value: &[u8]) -> Vec<u8> {
    [varint(value.len() as u64), value.into()].concat()
}

fn varint(value: u64) -> Vec<u8> {
    if value < 128 { vec![value as u8] } else { [vec![value as u8 | 128], varint(value >> 7)].concat() }
}

fn take_varint(input: &mut &[u8]) -> u64 {
    let byte = u64::from(*input.split_off_first().unwrap());
    if byte < 128 { byte } else { byte & 127 | take_varint(input) << 7 }
}

fn take_delimited<'a>(input: &mut &'a [u8]) -> &'a [u8] {
    let length = take_varint(input) as usize;
    input.split_off(..length).unwrap()
}
