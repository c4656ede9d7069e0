//! Judging on a Dask cluster. `worker/cluster.py` carries messages between the two ends.

mod client;
mod protocol;
mod server;

pub(crate) use client::Cluster;
pub use server::serve;
