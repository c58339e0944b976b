//! The one counter that the harness reads. kube-rs has no metrics of its own.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

static SUCCESSES: AtomicU64 = AtomicU64::new(0);
static ERRORS: AtomicU64 = AtomicU64::new(0);

pub fn count_pass(succeeded: bool) {
    (if succeeded { &SUCCESSES } else { &ERRORS }).fetch_add(1, Relaxed);
}

pub fn serve(address: &str) -> io::Result<()> {
    let listener = TcpListener::bind(address)?;
    std::thread::spawn(move || {
        for connection in listener.incoming() {
            if let Err(error) = connection.and_then(answer) {
                eprintln!("metrics: {error}");
            }
        }
    });
    Ok(())
}

fn answer(mut connection: TcpStream) -> io::Result<()> {
    for line in BufReader::new(&connection).lines() {
        if line?.is_empty() {
            break;
        }
    }
    let mut reply = String::from("HTTP/1.0 200 OK\r\n\r\n");
    for (result, count) in [("success", &SUCCESSES), ("error", &ERRORS)] {
        reply +=
            &format!("controller_runtime_reconcile_total{{result=\"{result}\"}} {}\n", count.load(Relaxed));
    }
    connection.write_all(reply.as_bytes())
}
