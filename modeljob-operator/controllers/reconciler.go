// Package controllers runs each ModelJob as one batch Job, once.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/quintet-ml/quintet/modeljob-operator/api/v1alpha1"
	"github.com/quintet-ml/quintet/shared/conditions"
	"github.com/quintet-ml/quintet/shared/operator"
)

// +kubebuilder:rbac:groups=kleveross.io,resources=modeljobs,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=kleveross.io,resources=modeljobs/status;modeljobs/finalizers,verbs=update
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=list;create;patch
// +kubebuilder:rbac:groups="",resources=configmaps,resourceNames=modeljob-image-config,verbs=get

const defaultRecheck = 2 * time.Second

// ModelJobReconciler runs ModelJobs.
type ModelJobReconciler struct {
	Settings Settings
	// Namespace is the only one served. Empty means all.
	Namespace string
	// Recheck is how often a job looks at what it waits for. Zero means two seconds.
	Recheck time.Duration

	client   client.Client
	live     client.Reader
	children client.Reader
	recorder record.EventRecorder
}

// SetupWithManager checks the settings and adds the controller.
func (r *ModelJobReconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := r.Settings.validate(); err != nil {
		return err
	}
	ours, err := labels.Parse(v1alpha1.LabelModelJob)
	if err != nil {
		return err
	}
	children, err := operator.NewChildCache(mgr, r.Namespace, ours)
	if err != nil {
		return err
	}
	r.client, r.live, r.children = mgr.GetClient(), mgr.GetAPIReader(), children
	r.recorder = mgr.GetEventRecorderFor("modeljob-operator") //nolint:staticcheck // Only this API fills the source that users filter on.
	toOwner := handler.EnqueueRequestForOwner(mgr.GetScheme(), mgr.GetRESTMapper(), &v1alpha1.ModelJob{}, handler.OnlyControllerOwner())
	return ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.ModelJob{}).
		WatchesRawSource(source.Kind[client.Object](children, &batchv1.Job{}, toOwner)).
		WatchesRawSource(source.Kind[client.Object](children, &corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(r.ownerOfPod))).
		Complete(r)
}

func (r *ModelJobReconciler) ownerOfPod(ctx context.Context, pod client.Object) []ctrl.Request {
	key, job := client.ObjectKey{Namespace: pod.GetNamespace(), Name: pod.GetLabels()[v1alpha1.LabelModelJob]}, &batchv1.Job{}
	if r.children.Get(ctx, key, job) == nil && metav1.GetControllerOf(job) != nil {
		key.Name = metav1.GetControllerOf(job).Name
	}
	return []ctrl.Request{{NamespacedName: key}}
}

// Reconcile takes a ModelJob one step on, with at most one status write.
func (r *ModelJobReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	job := &v1alpha1.ModelJob{}
	if err := r.client.Get(ctx, request.NamespacedName, job); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if conditions.StandardFinished(job.Status.Conditions) {
		return r.cleanUp(ctx, job)
	}
	before := job.Status.DeepCopy()
	found, err := r.advance(ctx, job)
	if apierrors.IsForbidden(err) {
		found = blocked(reasonForbidden, "%v", err)
	} else if err != nil && !errors.As(err, &found) {
		return ctrl.Result{}, ignoreStale(err)
	}
	found.applyTo(job, time.Now())
	if !equality.Semantic.DeepEqual(before, &job.Status) {
		if err := r.client.Status().Update(ctx, job); err != nil {
			return ctrl.Result{}, ignoreStale(err)
		}
		r.announce(job, before)
	}
	if found.recheck {
		return ctrl.Result{RequeueAfter: cmp.Or(r.Recheck, defaultRecheck)}, nil
	}
	return ctrl.Result{}, nil
}

// errStale ends a pass that worked from an old ModelJob. The event that brings the new one starts the next.
var errStale = errors.New("the cached ModelJob is out of date")

func ignoreStale(err error) error {
	var status apierrors.APIStatus
	aboutModelJob := errors.As(err, &status) && status.Status().Details != nil && status.Status().Details.Kind == "modeljobs"
	if errors.Is(err, errStale) || aboutModelJob && (apierrors.IsConflict(err) || apierrors.IsNotFound(err)) {
		return nil
	}
	return err
}

func (r *ModelJobReconciler) advance(ctx context.Context, job *v1alpha1.ModelJob) (*state, error) {
	switch phase := job.Status.Phase; {
	case phase == v1alpha1.ModelJobSucceeded: // Klever finished it, and set no conditions.
		return &state{phase: phase, reason: reasonCompleted, message: job.Status.Message}, nil
	case phase == v1alpha1.ModelJobFailed:
		return failed(reasonTaskFailed, "%s", job.Status.Message), nil
	case job.DeletionTimestamp != nil:
		return &state{phase: v1alpha1.ModelJobDeleting, message: "the ModelJob is being deleted"}, nil
	}
	batch, err := r.findJob(ctx, job)
	if err != nil {
		return nil, err
	}
	if batch != nil && metav1.IsControlledBy(batch, job) {
		job.Status.StartTime = new(batch.CreationTimestamp)
		return r.follow(ctx, job, batch)
	}
	switch {
	case job.Status.StartTime != nil || job.Status.Phase == v1alpha1.ModelJobRunning:
		// It may have done its work, and a second run could overwrite a tag.
		return failed(reasonJobDeleted, "the Job %s was deleted before its end was seen, and isn't run again", jobName(job)), nil
	case batch != nil:
		return blocked(reasonNameTaken, "the Job %s exists and isn't this ModelJob's", batch.Name), nil
	}
	return r.start(ctx, job)
}

// findJob asks the API server before it believes that there is no Job of ours, and labels one that Klever made.
func (r *ModelJobReconciler) findJob(ctx context.Context, job *v1alpha1.ModelJob) (*batchv1.Job, error) {
	key, batch := client.ObjectKey{Namespace: job.Namespace, Name: jobName(job)}, &batchv1.Job{}
	if err := r.children.Get(ctx, key, batch); err == nil && metav1.IsControlledBy(batch, job) {
		return batch, nil
	}
	batch = &batchv1.Job{}
	if err := r.live.Get(ctx, key, batch); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if !metav1.IsControlledBy(batch, job) || batch.Labels[v1alpha1.LabelModelJob] != "" {
		return batch, nil
	}
	unlabelled := batch.DeepCopy()
	metav1.SetMetaDataLabel(&batch.ObjectMeta, v1alpha1.LabelModelJob, batch.Name)
	return batch, r.client.Patch(ctx, batch, client.MergeFrom(unlabelled))
}

func (r *ModelJobReconciler) start(ctx context.Context, job *v1alpha1.ModelJob) (*state, error) {
	work, err := r.Settings.taskOf(job)
	if err != nil {
		return failed(reasonInvalidSpec, "%v", err), nil
	}
	if err := r.await(ctx, job, work); err != nil {
		return nil, err
	}
	builder := jobBuilder{settings: &r.Settings, job: job, work: work}
	if builder.login, err = r.login(ctx, job, work); err != nil {
		return nil, err
	}
	if builder.images, err = r.images(ctx, work); err != nil {
		return nil, err
	}
	// The cache may not show yet that this job has already run.
	current := &v1alpha1.ModelJob{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(job), current); err != nil {
		return nil, err
	} else if current.ResourceVersion != job.ResourceVersion {
		return nil, errStale
	}
	if err := r.handOver(ctx, job, builder.login); err != nil {
		return nil, err
	}
	batch := builder.build()
	if err := r.client.Create(ctx, batch); err != nil {
		return nil, explainRefusal("Job", err)
	}
	job.Status.StartTime = new(batch.CreationTimestamp)
	return awaitingPod(), nil
}

func (r *ModelJobReconciler) announce(job *v1alpha1.ModelJob, before *v1alpha1.ModelJobStatus) {
	obstacle := func(status *v1alpha1.ModelJobStatus) string {
		if condition := meta.FindStatusCondition(status.Conditions, conditions.Blocked); condition != nil {
			return condition.Reason
		}
		return ""
	}
	now := obstacle(&job.Status)
	if job.Status.Phase == before.Phase && (now == "" || now == obstacle(before)) {
		return
	}
	if isFinal(job.Status.Phase) {
		finishedJobs.WithLabelValues(job.Namespace, string(job.Status.Phase)).Inc()
	}
	kind := corev1.EventTypeNormal
	if job.Status.Phase == v1alpha1.ModelJobFailed || now != "" && now != reasonWaitingForJob {
		kind = corev1.EventTypeWarning
	}
	r.recorder.Event(job, kind, eventReason(job.Status.Phase), job.Status.Message)
}

// cleanUp runs only once the end is stored.
func (r *ModelJobReconciler) cleanUp(ctx context.Context, job *v1alpha1.ModelJob) (ctrl.Result, error) {
	err := r.takeBack(ctx, job)
	ttl := job.Spec.TTLSecondsAfterFinished
	if err != nil || ttl == nil || job.Status.CompletionTime == nil || job.DeletionTimestamp != nil {
		return ctrl.Result{}, err
	}
	if left := time.Until(job.Status.CompletionTime.Add(time.Duration(*ttl) * time.Second)); left > 0 {
		return ctrl.Result{RequeueAfter: left}, nil
	}
	err = r.client.Delete(ctx, job, client.Preconditions{UID: &job.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsConflict(err) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}
