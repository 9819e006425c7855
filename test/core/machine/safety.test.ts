import { safetySuite } from '../../support/safety-suite';
import { tempWorkspace } from '../../support/temp-workspace';

describe('safety on the Node host', () => safetySuite(tempWorkspace));
