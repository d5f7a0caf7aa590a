/** A proxy in the user's environment could not reach the stand-in, which is all that this process calls. */
export function bypassProxy(): void {
  process.env.no_proxy = "127.0.0.1";
}
