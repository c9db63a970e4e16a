use std::future::Future;
use std::hint::black_box as opaque;
use std::task::{Context, Poll, Waker};

#[cfg(not(from_rustflags))]
compile_error!("the user's flags were dropped");

fn main() {
    println!("{} {}", env!("FROM_BUILD_SCRIPT"), shapes::all());
    let mut future = std::pin::pin!(waits());
    while future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {} // 1 3
    if let Some(status) = std::env::args().nth(1) {
        leaves(status.parse().unwrap());
    }
}

async fn waits() {
    for _ in 0..opaque(3) { // 1 3
        let mut is_ready = false;
        let later = |_: &mut Context| if std::mem::replace(&mut is_ready, true) { Poll::Ready(()) } else { Poll::Pending };
        std::future::poll_fn(later).await;
    }
}

fn leaves(status: i32) {
    for i in 0.. {
        if opaque(i) == 5 {
            std::process::exit(status);
        }
    }
}
