package exitcode

// ORMBError is a code that a ModelJob's task declares for the step that failed.
type ORMBError int32

// The steps of a ModelJob's task.
const (
	ErrORMBLogin ORMBError = 10000 + iota
	ErrORMBPullModel
	ErrORMBExportModel
	ErrRunTask
	ErrORMBSaveModel
	ErrORMBPushModel
)

var ormbMessages = map[ORMBError]string{
	ErrORMBLogin:       "failed to log in to the model registry",
	ErrORMBPullModel:   "failed to pull the model",
	ErrORMBExportModel: "failed to unpack the model",
	ErrRunTask:         "failed to run the task",
	ErrORMBSaveModel:   "failed to pack the model",
	ErrORMBPushModel:   "failed to push the model to the registry",
}

func (e ORMBError) Error() string { return ormbMessages[e] }

// ExitStatus is the code as Kubernetes sees it: an exit status has eight bits.
func (e ORMBError) ExitStatus() int32 { return int32(e) % 256 }

// DecodeORMB finds the step behind a container's exit status.
func DecodeORMB(status int32) (ORMBError, bool) {
	for declared := range ormbMessages {
		if status == declared.ExitStatus() || status == int32(declared) {
			return declared, true
		}
	}
	return 0, false
}
