//! Judging on a Dask cluster. `worker/cluster.py` carries messages between the two ends.

mod client;
mod protocol;
mod server;

pub use client::Cluster;
pub use server::serve;
