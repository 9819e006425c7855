export { applyPatch } from './apply-patch';
export { createFile, deleteFile, moveFile } from './files';
