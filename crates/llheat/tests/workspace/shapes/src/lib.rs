//! Each loop's answer is in the comment on its line: entries and iterations for one call of `all`.
//! `within:` marks a loop of the library that is traced to the line.

use std::hint::black_box as opaque;

macro_rules! twice {
    ($body:expr) => {
        for _ in 0..opaque(2) { // 1 2
            $body;
        }
    };
}

pub fn all() -> u64 {
    conditions(opaque(10)) + exits(opaque(10)) + nested(opaque(4)) + adaptors(opaque(&[1, 2, 3, 4, 5]))
}

#[inline(never)]
fn conditions(n: u64) -> u64 {
    let mut sum = 0;
    for i in 0..n { // 1 10
        sum += opaque(i);
    }
    for i in 1..=n { // 1 10
        sum += opaque(i);
    }
    for i in n..opaque(0) { // 1 0
        sum += opaque(i);
    }
    let mut i = 0;
    while i < n // 1 7
        && opaque(i) != 7
    {
        i += 1;
    }
    while opaque(i) < 9 || opaque(i) == 9 { // 1 3
        i += 1;
    }
    let mut stack = opaque(vec![1, 2, 3]);
    while let Some(top) = stack.pop() { // 1 3
        sum += opaque(top);
    }
    while opaque({ i += 1; i }) < 15 {} // 1 4
    twice!(sum += opaque(1));
    sum
}

#[inline(never)]
fn exits(n: u64) -> u64 {
    let mut i = 0;
    while i < n { // 1 4
        if opaque(i) == 3 {
            break;
        }
        i += 1;
    }
    loop { // 1 5
        i += opaque(1);
        if opaque(i) == 8 {
            break;
        }
        opaque(i);
    }
    loop { // 1 2
        if opaque(i) >= n {
            break;
        }
        i += 1;
    }
    i
}

#[inline(never)]
fn nested(n: u64) -> u64 {
    let mut sum = 0;
    'rows: for row in 0..n { // 1 4
        for column in 0..n { // 4 10
            if opaque(column) == row {
                continue 'rows;
            }
            sum += column;
        }
    }
    let mut i = 0;
    loop { // merged
        while opaque(i) % 3 != 0 {
            i += 1;
        }
        i += 1;
        if opaque(i) > n {
            break;
        }
    }
    sum + generic(&[1u8, 2]) + generic(&[3u16, 4, 5])
}

fn generic<T: Copy + Into<u64>>(values: &[T]) -> u64 {
    let mut sum = 0;
    for &value in opaque(values) { // 2 5
        sum += opaque(value.into());
    }
    sum
}

#[inline(never)]
fn adaptors(values: &[u64]) -> u64 {
    let doubled: u64 = values.iter().map(|value| opaque(value * 2)).sum(); // within: 1 5
    let found = values.iter().position(|&value| opaque(value) == 3); // within: 1 3
    let mut odd = 0;
    for value in values.iter().filter(|&&value| value % 2 == 1) { // 1 3
        odd += opaque(value);
    }
    doubled + odd + found.unwrap_or(0) as u64
}

/// ```
/// assert_eq!(shapes::count_down(6), 0);
/// ```
pub fn count_down(mut n: u64) -> u64 {
    while opaque(n) > 0 {
        n -= 1;
    }
    n
}

#[test]
fn on_many_threads() {
    std::thread::scope(|scope| drop([(); 4].map(|()| scope.spawn(|| count_down(500_000)))));
}
