//! A softmax through plain `extern "C"`, with no crate. With libtensor installed in PREFIX:
//!
//!     rustc --edition 2021 examples/rust/softmax.rs -L PREFIX/lib && ./softmax

use std::ffi::{c_void, CStr};
use std::os::raw::{c_char, c_int};
use std::{mem, ptr};

type Handle = *mut c_void;
const TFT_F64: c_int = 2;

#[link(name = "tensor")]
extern "C" {
    fn tft_create_array(
        out: *mut Handle,
        data: *const c_void,
        ndims: c_int,
        dims: *const i64,
        dtype: c_int,
    ) -> c_int;
    fn tft_softmax(out: *mut Handle, a: Handle, axis: c_int) -> c_int;
    fn tft_get_size(out: *mut i64, a: Handle) -> c_int;
    fn tft_copy_to_host(out: *mut c_void, capacity: usize, a: Handle) -> c_int;
    fn tft_release(a: Handle);
    fn tft_last_error() -> *const c_char;
}

fn check(status: c_int) -> Result<(), String> {
    match status {
        0 => Ok(()),
        _ => Err(unsafe { CStr::from_ptr(tft_last_error()) }.to_string_lossy().into_owned()),
    }
}

/// An array of float64 that owns its handle.
struct Array(Handle);

impl Drop for Array {
    fn drop(&mut self) {
        unsafe { tft_release(self.0) }
    }
}

impl Array {
    fn make(call: impl FnOnce(*mut Handle) -> c_int) -> Result<Array, String> {
        let mut out = ptr::null_mut();
        check(call(&mut out))?;
        Ok(Array(out))
    }

    fn from_rows<const COLUMNS: usize>(rows: &[[f64; COLUMNS]]) -> Result<Array, String> {
        let (data, dims) = (rows.as_ptr().cast(), [rows.len() as i64, COLUMNS as i64]);
        Array::make(|out| unsafe { tft_create_array(out, data, 2, dims.as_ptr(), TFT_F64) })
    }

    fn softmax(&self, axis: c_int) -> Result<Array, String> {
        Array::make(|out| unsafe { tft_softmax(out, self.0, axis) })
    }

    fn to_vec(&self) -> Result<Vec<f64>, String> {
        let mut count = 0;
        check(unsafe { tft_get_size(&mut count, self.0) })?;
        let mut values = vec![0.0; count as usize];
        let capacity = mem::size_of_val(values.as_slice());
        check(unsafe { tft_copy_to_host(values.as_mut_ptr().cast(), capacity, self.0) })?;
        Ok(values)
    }
}

fn main() -> Result<(), String> {
    let scores = Array::from_rows(&[[0.0, 3f64.ln()], [1000.0, 1000.0]])?;
    println!("{:.2?}", scores.softmax(1)?.to_vec()?);
    if let Err(message) = scores.softmax(2) {
        println!("{message}");
    }
    Ok(())
}
