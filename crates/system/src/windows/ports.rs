//! Who listens on a port. asyncio connects to a port of its own for each loop, as there is no `socketpair`.

use windows_sys::Win32::Foundation::{ERROR_INSUFFICIENT_BUFFER, NO_ERROR};
use windows_sys::Win32::NetworkManagement::IpHelper::{
    GetExtendedTcpTable, MIB_TCP6ROW_OWNER_PID, MIB_TCPROW_OWNER_PID, TCP_TABLE_OWNER_PID_LISTENER,
};
use windows_sys::Win32::Networking::WinSock::{AF_INET, AF_INET6};

/// Whether what listens on a port of this machine is one of these processes. None if nothing does.
pub fn is_listener_among(address: std::net::SocketAddr, is_stream: bool, processes: &[u32]) -> Option<bool> {
    let port = is_stream.then_some(address.port())?;
    let old =
        listeners::<MIB_TCPROW_OWNER_PID>(AF_INET).into_iter().map(|it| (it.dwLocalPort, it.dwOwningPid));
    let new =
        listeners::<MIB_TCP6ROW_OWNER_PID>(AF_INET6).into_iter().map(|it| (it.dwLocalPort, it.dwOwningPid));
    old.chain(new)
        .filter(|(own, _)| u16::from_be(*own as u16) == port)
        .map(|(_, owner)| processes.contains(&owner))
        .max()
}

/// A table is the number of its rows, and then those. `Row` is the one for `family`.
fn listeners<Row: Copy>(family: u16) -> Vec<Row> {
    let mut table = vec![0u32; 1024];
    loop {
        let mut bytes = size_of_val(&table[..]) as u32;
        // SAFETY: it writes no more than the bytes that it is told of, and rows are made of 32-bit words.
        unsafe {
            match GetExtendedTcpTable(
                table.as_mut_ptr().cast(),
                &mut bytes,
                0,
                family.into(),
                TCP_TABLE_OWNER_PID_LISTENER,
                0,
            ) {
                NO_ERROR => {
                    return std::slice::from_raw_parts(table[1..].as_ptr().cast(), table[0] as usize).into();
                }
                ERROR_INSUFFICIENT_BUFFER => table.resize(bytes as usize, 0),
                _ => return Vec::new(),
            }
        }
    }
}
