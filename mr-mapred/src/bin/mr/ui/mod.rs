//! `mr ui`: serves the status page, which is drawn from the job records at each request.
//!
//! Other users of the machine can reach a loopback port, so every path begins with a secret token.

mod charts;
mod flow;
mod job_page;
mod layout;
mod overview;
mod text;

use std::ffi::OsString;
use std::net::{Ipv4Addr, TcpListener};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use mr_conf::Configuration;
use mr_mapreduce::history::History;
use subtle::ConstantTimeEq;
use tiny_http::{Header, Method, Request, Response, Server};

use crate::{cluster, complain, monitor, print};

const USAGE: &str = "\
Usage: mr ui [--port PORT]

Serves a page about your running and past jobs, to this machine only, until Ctrl-C.
The address it prints holds an access token. Without --port, a free port is used.";

const HEADERS: [(&str, &str); 5] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
    ("Cache-Control", "no-store"),
];

/// A status code, a media type and a body.
type Reply = (u16, &'static str, String);

struct Site {
    conf: Configuration,
    history: History,
    token: String,
}

pub(crate) fn run(args: Vec<OsString>) -> Result<ExitCode> {
    let (conf, args) = monitor::arguments(args)?;
    let port: u16 = match &args[..] {
        [] => 0,
        [flag, port] if flag == "--port" || flag == "-port" => {
            port.parse().map_err(|_| anyhow!("--port takes a number up to 65535, not {port:?}"))?
        }
        _ => return monitor::usage(&args, USAGE),
    };
    let token = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
    let site = Site { conf, history: History::from_env()?, token };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| format!("cannot listen on port {port}"))?;
    let address = listener.local_addr()?;
    let server = Server::from_listener(listener, None).map_err(anyhow::Error::from_boxed)?;
    print(format_args!("http://{address}/{}/", site.token))?;
    complain("Open that address in a browser. Ctrl-C stops the page, and no job.");
    std::thread::scope(|threads| {
        loop {
            let (request, site) = (server.recv()?, &site);
            // A thread each, so that a client that stalls holds up nobody else.
            std::thread::Builder::new().spawn_scoped(threads, move || site.answer(request))?;
        }
    })
}

impl Site {
    fn answer(&self, request: Request) {
        let (code, media_type, body) = self.reply(&request);
        let media_type = format!("{media_type}; charset=utf-8");
        let headers = HEADERS.into_iter().chain([("Content-Type", media_type.as_str())]);
        let headers = headers.flat_map(|(name, value)| Header::from_bytes(name, value)).collect();
        let response = Response::new(code.into(), headers, body.as_bytes(), Some(body.len()), None);
        if let Err(error) = request.respond(response) {
            log::debug!("cannot answer a browser: {error}");
        }
    }

    fn reply(&self, request: &Request) -> Reply {
        let refuse = |code, why: &str| (code, "text/plain", format!("{why}\n"));
        let host = request.headers().iter().find(|header| header.field.equiv("Host"));
        if !host.is_some_and(|host| is_loopback(host.value.as_str())) {
            return refuse(403, "This page answers only as 127.0.0.1 or localhost.");
        }
        let mut parts = request.url().split('?').next().unwrap_or_default().splitn(3, '/').skip(1);
        let is_allowed =
            parts.next().is_some_and(|token| token.as_bytes().ct_eq(self.token.as_bytes()).into());
        match (parts.next().filter(|_| is_allowed), request.method()) {
            (None, _) => refuse(403, "Open the whole address that `mr ui` printed."),
            (Some(name), Method::Get | Method::Head) => self.file(name).unwrap_or_else(|error| {
                (500, "text/html", layout::notice("This cannot be shown", &format!("{error:#}")).into())
            }),
            _ => refuse(405, "This page only shows jobs; `mr job` changes them."),
        }
    }

    fn file(&self, name: &str) -> Result<Reply> {
        Ok(match name {
            "style.css" => (200, "text/css", include_str!("style.css").into()),
            "live.js" => (200, "text/javascript", include_str!("live.js").into()),
            "icon.svg" => (200, "image/svg+xml", include_str!("icon.svg").into()),
            "" => {
                let listing = self.history.list()?;
                (200, "text/html", overview::page(&listing, cluster::metrics(&self.conf, &listing)).into())
            }
            id => match id.parse().map_or(Ok(None), |id| self.history.job(&id))? {
                Some(job) => (200, "text/html", job_page::page(&job).into()),
                None => (404, "text/html", layout::notice("No such job", "Old records are removed.").into()),
            },
        })
    }
}

/// A site whose name has been pointed at this machine still sends that name. Any port will do, for tunnels.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |h| h.0);
    name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")
}
