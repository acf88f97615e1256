#![cfg(test)]

mod failures;
mod sessions;
