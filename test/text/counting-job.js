let jobs = 0;

/** How many jobs this thread has run. */
export default function count(spin) {
  while (spin);
  return ++jobs;
}
