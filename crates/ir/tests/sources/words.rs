//! Iterators, drops, trait objects and a future.
use std::collections::BTreeMap;

pub fn tally(text: &str, keep: &dyn Fn(&str) -> bool) -> Vec<(String, u128)> {
    let mut counts = BTreeMap::new();
    for word in text.split(' ').filter(|word| keep(word)) {
        *counts.entry(word.to_owned()).or_insert(0) += 1;
    }
    counts.into_iter().collect()
}

pub fn later(values: Vec<u32>) -> std::pin::Pin<Box<dyn Future<Output = u32>>> {
    Box::pin(async move { std::future::ready(values[3]).await })
}
