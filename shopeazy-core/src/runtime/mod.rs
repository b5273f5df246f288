//! Where tasks run: on the app's runtime, or on the one behind blocking calls.

#[cfg(feature = "blocking")]
mod background;

#[cfg(feature = "blocking")]
pub use background::Background;

/// Runs `task` to its end, whatever becomes of the caller.
pub fn spawn(task: impl Future<Output = ()> + Send + 'static) {
    #[cfg(not(target_arch = "wasm32"))]
    tokio::spawn(task);
    #[cfg(target_arch = "wasm32")]
    wasm_bindgen_futures::spawn_local(task);
}

/// Goes up when a forked child makes its first blocking call.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn forks() -> usize {
    #[cfg(feature = "blocking")]
    return Background::generations().skip(1).count();
    #[cfg(not(feature = "blocking"))]
    0
}

/// One value for async calls and one for blocking calls.
///
/// A connection or a task moves only while the runtime that started it does, and a blocking call
/// may be holding up that very runtime.
#[derive(Debug, Default)]
pub(crate) struct PerRuntime<T> {
    apps: T,
    #[cfg(feature = "blocking")]
    background: T,
}

impl<T> PerRuntime<T> {
    /// The value of the runtime that this code is running on.
    pub(crate) fn current(&self) -> &T {
        #[cfg(feature = "blocking")]
        if Background::is_current() {
            return &self.background;
        }
        &self.apps
    }
}
