//! A least-recently-used cache that is bounded by the size of its values.

use std::hash::Hash;

use lru::LruCache;

pub(super) struct ByteLru<K: Hash + Eq, V> {
    entries: LruCache<K, (V, usize)>,
    bytes: usize,
    limit: usize,
}

impl<K: Hash + Eq, V> ByteLru<K, V> {
    /// What an entry costs beside its value.
    const OVERHEAD: usize = 256;

    pub fn new(limit: usize) -> Self {
        Self { entries: LruCache::unbounded(), bytes: 0, limit }
    }

    pub fn get(&mut self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|(value, _)| value)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        let (value, bytes) = self.entries.pop(key)?;
        self.bytes -= bytes;
        Some(value)
    }

    /// Returns the entries that had to go. The new one stays, however large: it is about to be used.
    pub fn put(&mut self, key: K, value: V, bytes: usize) -> Vec<(K, V)> {
        self.remove(&key);
        let (bytes, mut evicted) = (bytes + Self::OVERHEAD, Vec::new());
        while self.bytes + bytes > self.limit
            && let Some((key, (value, bytes))) = self.entries.pop_lru()
        {
            self.bytes -= bytes;
            evicted.push((key, value));
        }
        self.bytes += bytes;
        self.entries.put(key, (value, bytes));
        evicted
    }
}
