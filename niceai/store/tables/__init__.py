"""Every table. Importing this package completes `Base.metadata`."""

from niceai.store.tables.audit import AuditEvent as AuditEvent
from niceai.store.tables.audit import AuditValue as AuditValue
from niceai.store.tables.base import Base as Base
from niceai.store.tables.base import now as now
from niceai.store.tables.blinding import Assignment as Assignment
from niceai.store.tables.blinding import Blindfold as Blindfold
from niceai.store.tables.blinding import Exposure as Exposure
from niceai.store.tables.cases import Case as Case
from niceai.store.tables.cases import Dataset as Dataset
from niceai.store.tables.cases import Image as Image
from niceai.store.tables.erasures import ErasedImage as ErasedImage
from niceai.store.tables.erasures import Erasure as Erasure
from niceai.store.tables.explaining import Feedback as Feedback
from niceai.store.tables.explaining import Presentation as Presentation
from niceai.store.tables.explaining import Slide as Slide
from niceai.store.tables.people import SignIn as SignIn
from niceai.store.tables.people import SignInAttempt as SignInAttempt
from niceai.store.tables.people import User as User
from niceai.store.tables.reads import Consensus as Consensus
from niceai.store.tables.reads import Read as Read
from niceai.store.tables.tasks import Task as Task
from niceai.store.tables.workspace import Backup as Backup
from niceai.store.tables.workspace import Job as Job
from niceai.store.tables.workspace import Setting as Setting
