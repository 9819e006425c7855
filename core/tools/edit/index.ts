export { applyPatch } from './apply-patch';
export { createFile, deleteFile, moveFile } from './files';
export { rewritesIn } from './rewrites';
