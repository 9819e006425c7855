/** Loaded before every test, and inherited by what a test starts: the developer's own skills and servers stay out. */
import { join } from 'node:path';

process.env.REINS_HOME = join(__dirname, 'no-such-home');
