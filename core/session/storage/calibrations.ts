/** What the counter has learned of each model, kept for the next session. */
import { join } from 'node:path';
import * as z from 'zod';
import { readCache, writeCache } from '../../base/cache-file';
import { type Calibration, calibrationSchema, carriedOver, uncalibrated } from '../../context/counter';
import type { ModelSetup } from '../../gateway/setup';

const fileSchema = z.object({ version: z.literal(1), models: z.record(z.string(), calibrationSchema) });

function fileIn(stateDir: string): string {
  return join(stateDir, 'calibration.json');
}

/** The protocol decides what the template adds, so each has a calibration of its own. */
export function calibrationKey({ model, protocol }: ModelSetup): string {
  return `${model} ${protocol}`;
}

export function firstCalibration({ protocol }: ModelSetup): Calibration {
  return uncalibrated(protocol === 'native');
}

export function loadCalibration(stateDir: string, setup: ModelSetup): Calibration {
  return readCache(fileIn(stateDir), fileSchema)?.models[calibrationKey(setup)] ?? firstCalibration(setup);
}

export function saveCalibration(stateDir: string, setup: ModelSetup, calibration: Calibration): void {
  const known = readCache(fileIn(stateDir), fileSchema)?.models;
  const models = { ...known, [calibrationKey(setup)]: carriedOver(calibration) };
  writeCache(fileIn(stateDir), { version: 1, models });
}
